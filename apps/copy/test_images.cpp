#include "copy/test_images.hpp"

#include <algorithm>
#include <format>

#include <opencv2/imgproc.hpp>

#include <ferry/error.hpp>
#include <ferry/format.hpp>

#include "common/size.hpp"
#include "io/image/read_image.hpp"

namespace ferry::apps {
namespace {

/// A benchmark holds about twenty copies of its image, so the size of the image is limited.
void require_size_within_limit(const std::string& source, cv::Size size, int type) {
    constexpr double limit_mib = 512;
    const double size_mib = cv::Size2d{size}.area() * CV_ELEM_SIZE(type) / (1024 * 1024);
    if (size_mib > limit_mib) {
        throw error{
            std::format("{}: {} is too large to measure: {:.1f} MiB, expected at most {} MiB",
                        source, format_size(size), size_mib, limit_mib)};
    }
}

test_image make_noise_image(cv::Size size, int type = CV_8UC3) {
    require_size_within_limit("--size", size, type);
    cv::Mat pixels(size, type);
    cv::randu(pixels, cv::Scalar::all(0), cv::Scalar::all(256));
    return {"noise", pixels};
}

test_image make_resized_image(const std::string& file, const cv::Mat& original, cv::Size size) {
    require_size_within_limit(file, size, original.type());
    const bool can_interpolate = original.depth() != CV_8S && original.depth() != CV_32S;
    cv::Mat pixels;
    cv::resize(original, pixels, size, 0, 0, can_interpolate ? cv::INTER_AREA : cv::INTER_NEAREST);
    return {file, pixels};
}

std::vector<test_image> make_size_sweep() {
    return {make_noise_image({8, 8}, CV_8UC1), make_noise_image({64, 64}, CV_8UC1),
            make_noise_image({160, 120}),      make_noise_image({640, 480}),
            make_noise_image({1920, 1080}),    make_noise_image({3840, 2160}),
            make_noise_image({7680, 4320})};
}

void mark_primary_image(std::vector<test_image>& images) {
    constexpr std::size_t bytes_of_4k = std::size_t{3840} * 2160 * 3;
    const auto get_distance_from_4k = [](const test_image& image) {
        return image.get_byte_count() <= bytes_of_4k ? bytes_of_4k - image.get_byte_count()
                                                     : image.get_byte_count();
    };
    std::ranges::min_element(images, {}, get_distance_from_4k)->is_primary = true;
}

}  // namespace

std::string test_image::format_shape() const {
    return format_size(pixels.size()) + ' ' + format::of(pixels.type()).name();
}

std::vector<test_image> load_test_images(std::span<const std::string> files,
                                         std::span<const cv::Size> sizes) {
    std::vector<test_image> images;
    for (const std::string& file : files) {
        const cv::Mat original = read_image(file).pixels;
        const cv::Size original_size = original.size();
        for (const cv::Size size : sizes.empty() ? std::span{&original_size, 1} : sizes) {
            images.push_back(make_resized_image(file, original, size));
        }
    }
    if (files.empty()) {
        for (const cv::Size size : sizes) {
            images.push_back(make_noise_image(size));
        }
    }
    if (images.empty()) {
        images = make_size_sweep();
    }
    mark_primary_image(images);
    return images;
}

}  // namespace ferry::apps
