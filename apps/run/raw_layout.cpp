#include "run/raw_layout.hpp"

#include <algorithm>
#include <format>

#include <ferry/error.hpp>

#include "run/option_values.hpp"

namespace ferry::apps {
namespace {

std::size_t get_row_byte_count(const image_spec& spec, int plane) {
    return static_cast<std::size_t>(spec.format.plane_size(plane, spec.size).width) *
           CV_ELEM_SIZE(spec.format.plane_type(plane));
}

std::size_t get_plane_stride(const raw_layout& raw, int plane) {
    const format& pixel_format = raw.spec.format;
    const std::size_t divisor = plane > 0 && pixel_format.get_plane_count() == 3
                                    ? pixel_format.get_size_alignment().width
                                    : 1;
    const std::size_t multiplier = plane > 0 && pixel_format.order == layout::nv24 ? 2 : 1;
    return std::max(raw.row_stride * multiplier / divisor, get_row_byte_count(raw.spec, plane));
}

bool matches_stacked_layout(const raw_layout& raw, const cv::Mat& image) {
    const cv::Size alignment = raw.spec.format.get_size_alignment();
    return image.isContinuous() && raw.row_stride <= get_row_byte_count(raw.spec, 0) &&
           raw.spec.size.width % alignment.width == 0 &&
           raw.spec.size.height % alignment.height == 0;
}

/// Calls `visit(image_row, raw_row, byte_count)` for each row of each plane.
void visit_rows(const raw_layout& raw, const cv::Mat& image, std::byte* raw_row,
                const auto& visit) {
    for (int index = 0; index < raw.spec.format.get_plane_count(); ++index) {
        cv::Mat plane = raw.spec.format.get_plane(image, index, raw.spec.size);
        const std::size_t stride = get_plane_stride(raw, index);
        for (int row = 0; row < plane.rows; ++row, raw_row += stride) {
            visit(plane.ptr<std::byte>(row), raw_row, plane.cols * plane.elemSize());
        }
    }
}

}  // namespace

std::size_t raw_layout::get_byte_count() const {
    std::size_t byte_count = 0;
    for (int plane = 0; plane < spec.format.get_plane_count(); ++plane) {
        byte_count +=
            get_plane_stride(*this, plane) * spec.format.plane_size(plane, spec.size).height;
    }
    return byte_count;
}

bool raw_layout::read_frame(cv::Mat& image, std::vector<std::byte>& scratch,
                            const std::function<bool(std::span<std::byte>)>& read) const {
    if (matches_stacked_layout(*this, image)) {
        return read({image.ptr<std::byte>(), get_byte_count()});
    }
    scratch.resize(get_byte_count());
    if (!read(scratch)) {
        return false;
    }
    visit_rows(*this, image, scratch.data(), [](auto* image_row, auto* raw_row, auto byte_count) {
        std::copy_n(raw_row, byte_count, image_row);
    });
    return true;
}

std::span<const std::byte> raw_layout::pack_frame(const cv::Mat& image,
                                                  std::vector<std::byte>& scratch) const {
    if (matches_stacked_layout(*this, image)) {
        return {image.ptr<std::byte>(), get_byte_count()};
    }
    scratch.resize(get_byte_count());
    visit_rows(*this, image, scratch.data(), [](auto* image_row, auto* raw_row, auto byte_count) {
        std::copy_n(image_row, byte_count, raw_row);
    });
    return scratch;
}

raw_layout parse_raw_layout(const std::string& text) {
    const std::vector<std::string> parts = split_and_trim(':', text);
    if (parts.size() != 3) {
        return {parse_image_spec(text)};
    }
    const image_spec spec = parse_image_spec(parts[0] + ':' + parts[1]);
    const int stride = parse_integer(parts[2]);
    const std::size_t row_byte_count = get_row_byte_count(spec, 0);
    constexpr std::size_t max_padding = 1 << 16;
    if (std::cmp_less(stride, row_byte_count) ||
        std::cmp_greater(stride, 2 * row_byte_count + max_padding)) {
        throw error{std::format("the row stride must be from {} to {} bytes, not {}",
                                row_byte_count, 2 * row_byte_count + max_padding, stride)};
    }
    return {spec, static_cast<std::size_t>(stride)};
}

}  // namespace ferry::apps
