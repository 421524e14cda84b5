#include "reference/yuv.hpp"

#include <cmath>
#include <map>

namespace ferry::test {
namespace {

/// Returns the factor by which P010 and similar formats shift their codes into the high bits.
int get_shift_factor(const format& yuv_format) {
    return yuv_format.get_plane_count() == 2 && yuv_format.bits != 0 ? 1 << (16 - yuv_format.bits)
                                                                     : 1;
}

std::vector<cv::Mat> split_components(const format& yuv_format, const plane_list& planes) {
    std::vector<cv::Mat> parts;
    if (planes.size() == 3) {
        return planes;
    }
    if (planes.size() == 2) {
        cv::split(planes[1], parts);
        const int u = yuv_format.order == layout::nv21 ? 1 : 0;
        return {planes[0], parts[u], parts[1 - u]};
    }
    const int y = yuv_format.order == layout::yuyv ? 0 : 1;
    cv::Mat luma;
    cv::extractChannel(planes[0], luma, y);
    cv::split(planes[0].reshape(4), parts);
    return {luma, parts[1 - y], parts[3 - y]};
}

double get_clamped(const cv::Mat1d& plane, int x, int y) {
    return plane(std::clamp(y, 0, plane.rows - 1), std::clamp(x, 0, plane.cols - 1));
}

double get_box_mean(const cv::Mat1d& plane, cv::Point2d center, cv::Size box) {
    const auto get_overlap = [](double offset, int width) {
        return std::max(0.0,
                        std::min(offset + 0.5, width / 2.0) - std::max(offset - 0.5, -width / 2.0));
    };
    double sum = 0;
    for (int y = cvFloor(center.y) - 1; y <= center.y + 1; ++y) {
        for (int x = cvFloor(center.x) - 1; x <= center.x + 1; ++x) {
            sum += get_clamped(plane, x, y) * get_overlap(x - center.x, box.width) *
                   get_overlap(y - center.y, box.height);
        }
    }
    return sum / box.area();
}

}  // namespace

plane_list make_random_yuv(const format& yuv_format, cv::Size size, cv::RNG& random) {
    plane_list planes;
    for (int index = 0; index < yuv_format.get_plane_count(); ++index) {
        cv::Mat plane{yuv_format.plane_size(index, size), yuv_format.plane_type(index)};
        random.fill(plane, cv::RNG::UNIFORM, 0, 1 << yuv_format.get_bit_depth());
        planes.emplace_back(plane * get_shift_factor(yuv_format));
    }
    return planes;
}

double get_code_size(const format& yuv_format) {
    const int bit_depth = yuv_format.get_bit_depth();
    return 1.0 /
           (yuv_format.range == yuv_range::full ? (1 << bit_depth) - 1 : 219 << (bit_depth - 8));
}

yuv_planes normalize_yuv(const format& yuv_format, const plane_list& planes) {
    const bool is_limited = yuv_format.range == yuv_range::limited;
    const int code_scale = 1 << (yuv_format.get_bit_depth() - 8);
    const std::vector<cv::Mat> components = split_components(yuv_format, planes);
    yuv_planes result;
    for (int index = 0; index < 3; ++index) {
        const double gain = get_code_size(yuv_format) * (is_limited && index > 0 ? 219.0 / 224 : 1);
        const int black = is_limited ? 16 : 0;
        components[index].convertTo(result[index], CV_64F, gain / get_shift_factor(yuv_format),
                                    -gain * code_scale * (index == 0 ? black : 128));
    }
    return result;
}

cv::Matx33d get_yuv_matrix(yuv_matrix matrix) {
    const auto [red, blue] = std::map<yuv_matrix, std::pair<double, double>>{
        {yuv_matrix::bt601, {0.299, 0.114}},
        {yuv_matrix::bt709, {0.2126, 0.0722}},
        {yuv_matrix::bt2020, {0.2627, 0.0593}},
        {yuv_matrix::smpte240m, {0.212, 0.087}},
        {yuv_matrix::fcc,
         {0.30, 0.11}}}.at(matrix);
    const double green = 1 - blue - red;
    return cv::Matx33d::diag({1, 0.5 / (1 - blue), 0.5 / (1 - red)}) *
           cv::Matx33d{blue, green, red, 1 - blue, -green, -red, -blue, -green, 1 - red};
}

cv::Point2d get_first_chroma_position(const format& yuv_format) {
    using enum chroma_siting;
    const chroma_siting siting = yuv_format.siting;
    const cv::Point2d last = cv::Point{yuv_format.get_size_alignment()} - cv::Point{1, 1};
    cv::Point2d position = last / 2;
    if (siting == left || siting == top_left || siting == bottom_left) {
        position.x = 0;
    }
    if (siting == top || siting == top_left) {
        position.y = 0;
    } else if (siting == bottom || siting == bottom_left) {
        position.y = last.y;
    }
    return position;
}

double interpolate_plane(const cv::Mat1d& plane, cv::Point2d position) {
    const int x = cvFloor(position.x);
    const int y = cvFloor(position.y);
    const auto interpolate_row = [&](int row) {
        return std::lerp(get_clamped(plane, x, row), get_clamped(plane, x + 1, row),
                         position.x - x);
    };
    return std::lerp(interpolate_row(y), interpolate_row(y + 1), position.y - y);
}

double interpolate_chroma(const format& yuv_format, const cv::Mat1d& plane, cv::Point2d position) {
    const cv::Point2d offset = position - get_first_chroma_position(yuv_format);
    const cv::Size block = yuv_format.get_size_alignment();
    return interpolate_plane(plane, {offset.x / block.width, offset.y / block.height});
}

cv::Mat3d decode_yuv(const format& yuv_format, const plane_list& planes) {
    const yuv_planes yuv = normalize_yuv(yuv_format, planes);
    const cv::Matx33d to_bgr = get_yuv_matrix(yuv_format.matrix).inv();
    const cv::Size block = yuv_format.get_size_alignment();
    cv::Mat3d bgr(yuv[0].size());
    for (int y = 0; y < bgr.rows; ++y) {
        for (int x = 0; x < bgr.cols; ++x) {
            const auto get_chroma = [&](int index) {
                return yuv_format.siting == chroma_siting::replicated
                           ? yuv[index](y / block.height, x / block.width)
                           : interpolate_chroma(yuv_format, yuv[index], cv::Point{x, y});
            };
            bgr(y, x) = to_bgr * cv::Vec3d{yuv[0](y, x), get_chroma(1), get_chroma(2)};
            for (double& value : bgr(y, x).val) {
                value = std::clamp(value, 0.0, 1.0);
            }
        }
    }
    return bgr;
}

yuv_planes encode_yuv(const format& yuv_format, const cv::Mat3d& bgr) {
    cv::Mat full_resolution;
    cv::transform(bgr, full_resolution, get_yuv_matrix(yuv_format.matrix));
    yuv_planes result;
    const cv::Size block = yuv_format.get_size_alignment();
    for (int index = 0; index < 3; ++index) {
        cv::Mat1d component;
        cv::extractChannel(full_resolution, component, index);
        result[index] = index == 0 ? component : cv::Mat1d(yuv_format.plane_size(1, bgr.size()));
        for (int y = 0; index > 0 && y < result[index].rows; ++y) {
            for (int x = 0; x < result[index].cols; ++x) {
                const cv::Point2d corner(x * block.width, y * block.height);
                result[index](y, x) =
                    get_box_mean(component, corner + get_first_chroma_position(yuv_format), block);
            }
        }
    }
    return result;
}

}  // namespace ferry::test
