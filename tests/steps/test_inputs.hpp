#pragma once

#include "reference/statistics.hpp"
#include "reference/test_utilities.hpp"

// Inputs for the tests of reductions and merges. Each new format, lane width or step compiles
// another kernel, whereas sizes and values do not.

namespace ferry::test {

/// Opens the device with `default_lane_count` lanes, or once with every lane width in an exhaustive
/// run.
[[nodiscard]] inline std::vector<device> open_test_devices(int default_lane_count) {
    std::vector<device> devices;
    for (const int lanes : lane_widths) {
        if (lanes == default_lane_count || is_exhaustive_run()) {
            devices.push_back(open_device_with_lanes(lanes));
        }
    }
    return devices;
}

/// Returns sizes at and around the boundaries of vectors, work-groups and tiles.
[[nodiscard]] inline std::vector<cv::Size> get_boundary_sizes() {
    if (is_simulator()) {
        return {{1, 1}, {37, 3}};
    }
    return {{1, 1},   {2, 1},   {1, 7},    {15, 2},   {16, 4},   {17, 9},
            {128, 2}, {129, 3}, {4099, 3}, {9001, 2}, {3, 4500}, {321, 243}};
}

[[nodiscard]] inline cv::Size get_medium_size() {
    return select_for_simulator<cv::Size>({203, 61}, {21, 5});
}

[[nodiscard]] inline cv::Mat make_uniform_image(cv::Size size, int type, double low, double high,
                                                int seed = 1) {
    cv::Mat image{size, type};
    cv::RNG(seed).fill(image, cv::RNG::UNIFORM, cv::Scalar::all(low), cv::Scalar::all(high));
    return image;
}

/// Returns a mask in which a third of the pixels are 0, and the others are from 1 to 255.
[[nodiscard]] inline cv::Mat make_random_mask(cv::Size size, int seed = 7) {
    return make_uniform_image(size, CV_8UC1, 1, 256, seed) &
           (make_uniform_image(size, CV_8UC1, 0, 3, seed + 1) > 0);
}

/// Uploads `image` to a frame with an unaligned offset and pitch, surrounded by guard bytes that
/// would change any result. An empty `image` gives an empty frame.
[[nodiscard]] inline frame upload_as_region(const ferry::device& device, const cv::Mat& image,
                                            const format& pixel_format = format::mono8) {
    if (image.empty()) {
        return {};
    }
    const std::size_t sample_bytes = image.elemSize1();
    return guarded_frame{device, image, {3 * sample_bytes, 5 * sample_bytes}}.frame().as(
        pixel_format);
}

/// Makes a plan of `steps` for `image`, and runs it on upload_as_region() of `image`.
[[nodiscard]] inline frame run_on_region(const ferry::device& device, const pipeline& steps,
                                         const format& pixel_format, const cv::Mat& image) {
    const frame source = upload_as_region(device, image, pixel_format);
    return plan{device, steps, pixel_format, source.size()}.run(source);
}

}  // namespace ferry::test
