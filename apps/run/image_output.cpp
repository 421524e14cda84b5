#include "run/image_output.hpp"

#include "common/file_error.hpp"
#include "common/files.hpp"
#include "io/image/pixels.hpp"
#include "run/media_type.hpp"
#include "run/npy.hpp"

namespace ferry::apps {
namespace {

bool is_npy(const std::filesystem::path& file) {
    return get_lower_case_extension(file) == ".npy";
}

bool fits_image_file(const format& pixel_format) {
    return !pixel_format.planar && !pixel_format.is_yuv() && pixel_format.depth != CV_16F &&
           pixel_format.depth != CV_8S && pixel_format.order != layout::pair;
}

}  // namespace

cv::Mat to_opencv_order(const cv::Mat& pixels, layout order) {
    const bool is_rgb = order == layout::rgb || order == layout::rgba;
    return is_rgb ? image_io::swap_red_and_blue(pixels) : pixels;
}

void require_writable_output(const std::filesystem::path& file, const image_spec& spec) {
    const format& pixel_format = spec.format;
    if (is_npy(file)) {
        const cv::Size block = pixel_format.get_size_alignment();
        if (spec.size.width % block.width != 0 || spec.size.height % block.height != 0) {
            throw file_error{file, "the planes of " + pixel_format.name() +
                                       " with an odd side do not stack into one array; try -o -"};
        }
        require_writable(file);
    } else if (get_lower_case_extension(file) == ".ply") {
        throw file_error{file, "a .ply file needs --cloud CALIBRATION"};
    } else if (pixel_format.order == layout::depth) {
        require_lossless_image(file, pixel_format.mat_type());
    } else if (fits_image_file(pixel_format)) {
        require_writable_image(file, pixel_format.mat_type());
    } else {
        throw file_error{file, "an image file cannot hold " + pixel_format.name() + "; try .npy"};
    }
}

void write_output(const std::filesystem::path& file, const cv::Mat& pixels,
                  const format& pixel_format, write_options options) {
    if (is_npy(file)) {
        const std::string encoded = encode_npy(pixels, pixel_format);
        write_file_atomically(file, std::as_bytes(std::span{encoded}));
    } else {
        if (pixel_format.order == layout::depth) {
            options.quality.reset();
        }
        write_image(file, to_opencv_order(pixels, pixel_format.order), options);
    }
}

}  // namespace ferry::apps
