#include "run/ply.hpp"

#include <bit>
#include <format>

namespace ferry::apps {

static_assert(std::endian::native == std::endian::little);

std::string encode_ply(const cv::Mat& points) {
    const bool has_color = points.channels() == 4;
    std::string bytes = std::format(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
        "property float x\nproperty float y\nproperty float z\n{}end_header\n",
        points.cols,
        has_color ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "");
    bytes.reserve(bytes.size() + points.total() * points.elemSize());
    for (int index = 0; index < points.cols; ++index) {
        const char* const point = points.ptr<char>(0, index);
        const char* const bgr = point + sizeof(cv::Vec3f);
        bytes.append(point, bgr);
        if (has_color) {
            bytes.append({bgr[2], bgr[1], bgr[0]});
        }
    }
    return bytes;
}

}  // namespace ferry::apps
