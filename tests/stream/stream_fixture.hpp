#pragma once

#include <ferry/point_steps.hpp>
#include <ferry/stream.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

/// A fixture with a small plan that adds `brightness_offset`, and a distinct input for each tag.
struct stream_fixture {
    static constexpr int brightness_offset = 7;

    explicit stream_fixture(const device_options& options = {}) : gpu{"", options} {}

    [[nodiscard]] cv::Mat make_input(std::uint64_t tag) const {
        return make_noise(size, CV_8UC1, static_cast<int>(tag) + 1);
    }

    [[nodiscard]] cv::Mat make_expected_output(std::uint64_t tag,
                                               int amount = brightness_offset) const {
        return make_input(tag) + amount;
    }

    [[nodiscard]] stream make_stream(stream::function callback,
                                     const stream_options& options = {}) const {
        return {gpu, {format::mono8, size}, {format::mono8, size}, std::move(callback), options};
    }

    /// Pushes the input for `metadata.tag`, in an image from `stream::lend()`.
    bool push_input(stream& frame_stream, const ticket& metadata,
                    std::function<void()> on_free = {}) const {
        cv::Mat image = frame_stream.lend();
        make_input(metadata.tag).copyTo(image);
        return frame_stream.push_lent(image, metadata, std::move(on_free));
    }

    static void check_next_result(stream& frame_stream, std::uint64_t tag,
                                  const cv::Mat& expected) {
        const stream_result result = frame_stream.pop().value();
        BOOST_TEST(result.ticket.tag == tag);
        BOOST_TEST(check_bytes_equal(result.image, expected));
    }

    /// Pops results until `frame_stream` is closed and empty.
    static std::vector<stream_result> pop_all_results(stream& frame_stream) {
        std::vector<stream_result> results;
        while (auto result = frame_stream.pop()) {
            results.push_back(std::move(result.value()));
        }
        return results;
    }

    device gpu;
    cv::Size size{38, 6};
    plan brightness_plan{gpu, {scale(1.0, brightness_offset)}, format::mono8, size};
};

}  // namespace ferry::test
