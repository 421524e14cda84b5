#pragma once

#include <ostream>
#include <vector>

#include <ferry/transfer.hpp>

#include "support/devices.hpp"

namespace ferry::test {

/// Returns the routes that support `direction`, including `route::automatic`.
[[nodiscard]] inline std::vector<route> get_all_routes(ferry::direction direction) {
    std::vector<route> methods = get_routes(direction);
    methods.push_back(route::automatic);
    return methods;
}

/// Returns the routes to test with asynchronous calls. On the simulator, which is not thread-safe,
/// that is only `route::read_write`, since the other routes may run on a worker thread.
[[nodiscard]] inline std::vector<route> get_async_routes(ferry::direction direction) {
    return select_for_simulator(get_all_routes(direction), {route::read_write});
}

/// A route, combined with either the blocking or the asynchronous API.
struct transfer_mode {
    route method;
    bool is_async;

    void upload_image(const cv::Mat& image, const frame& target) const {
        if (is_async) {
            upload_async(image, target, {method}).wait();
        } else {
            upload(image, target, {method});
        }
    }

    void download_frame(const frame& source, cv::OutputArray image) const {
        if (is_async) {
            download_async(source, image, {method}).wait();
        } else {
            download(source, image, {method});
        }
    }

    friend std::ostream& operator<<(std::ostream& output, const transfer_mode& mode) {
        return output << to_string(mode.method)
                      << (mode.is_async ? ", asynchronous" : ", blocking");
    }
};

[[nodiscard]] inline std::vector<transfer_mode> get_transfer_modes(ferry::direction direction) {
    std::vector<transfer_mode> modes;
    for (const route method : get_all_routes(direction)) {
        modes.push_back({method, false});
    }
    for (const route method : get_async_routes(direction)) {
        modes.push_back({method, true});
    }
    return modes;
}

}  // namespace ferry::test
