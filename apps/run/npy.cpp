#include "run/npy.hpp"

#include <array>
#include <bit>
#include <format>

#include <ferry/detail/join.hpp>

namespace ferry::apps {
namespace {

std::string get_dtype(int depth) {
    static constexpr std::array dtypes_by_depth{"u1", "i1", "u2", "i2", "i4", "f4", "f8", "f2"};
    constexpr char byte_order = std::endian::native == std::endian::little ? '<' : '>';
    return std::format("{}{}", CV_ELEM_SIZE1(depth) == 1 ? '|' : byte_order,
                       dtypes_by_depth.at(depth));
}

std::vector<int> get_shape(const cv::Mat& pixels, const format& pixel_format) {
    if (pixel_format.planar) {
        return {pixel_format.get_plane_count(), pixels.rows / pixel_format.get_plane_count(),
                pixels.cols};
    }
    if (pixels.channels() > 1) {
        return {pixels.rows, pixels.cols, pixels.channels()};
    }
    return {pixels.rows, pixels.cols};
}

}  // namespace

std::string encode_npy(const cv::Mat& pixels, const format& pixel_format) {
    // Version 1.0, then the description's length, 118, so that the data is aligned at byte 128.
    constexpr std::string_view preamble{"\x93NUMPY\x01\x00\x76\x00", 10};
    const std::string description =
        std::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}",
                    get_dtype(pixels.depth()), detail::join(get_shape(pixels, pixel_format), ", "));
    std::string file = std::string{preamble} + std::format("{:<117}\n", description);
    for (int row = 0; row < pixels.rows; ++row) {
        file.append(pixels.ptr<char>(row), pixels.cols * pixels.elemSize());
    }
    return file;
}

}  // namespace ferry::apps
