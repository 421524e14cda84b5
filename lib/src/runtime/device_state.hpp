#pragma once

#include <forward_list>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

#include <ferry/device.hpp>

namespace ferry::detail {

[[nodiscard]] device_info query_device_info(const compute::device& device);

/// Returns the device that matches `selector`, as the constructor of `ferry::device` specifies.
[[nodiscard]] compute::device select_device(std::string_view selector);

[[nodiscard]] inline cl_command_queue_properties get_queue_properties(
    const device_options& options) {
    return options.timeline ? CL_QUEUE_PROFILING_ENABLE : 0;
}

/// The state that all copies of a `ferry::device` share.
class device_state {
public:
    device_state(const compute::command_queue& main_queue, const device_options& user_options);
    device_state(const device_state&) = delete;
    device_state& operator=(const device_state&) = delete;
    ~device_state();

    /// Returns this device's only instance of `Service`, which is constructed from `*this` on first
    /// use. Higher layers keep their pools and caches here. A service must be thread-safe, and must
    /// not hold a `ferry::device`, which would be a reference cycle.
    ///
    /// A constructor may be slow, for example because it compiles a kernel. It blocks only the
    /// threads that request the same `Service`.
    template <class Service>
    Service& get_service() {
        return *static_cast<Service*>(
            find_or_create_service(typeid(Service), [](device_state& device) {
                return std::shared_ptr<void>{std::make_shared<Service>(device)};
            }));
    }

    /// Creates an additional in-order queue in `context`.
    [[nodiscard]] compute::command_queue make_queue() const {
        return {context, info.id, get_queue_properties(options)};
    }

    const device_info info;
    const device_options options;
    const compute::context context;
    const std::size_t max_buffer_bytes;
    compute::command_queue queue;  ///< The main queue, which `device::queue()` returns.

private:
    using service_factory = std::shared_ptr<void> (*)(device_state&);

    [[nodiscard]] void* find_service(std::type_index type);
    [[nodiscard]] void* find_or_create_service(std::type_index type, service_factory create);

    std::mutex mutex_;  // Guards the two containers below.
    std::map<std::type_index, std::mutex> construction_mutexes_;
    std::forward_list<std::pair<std::type_index, std::shared_ptr<void>>>
        services_;  // Newest first.
};

}  // namespace ferry::detail
