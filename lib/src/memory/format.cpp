// The geometry of each format's planes.

#include <algorithm>
#include <array>
#include <limits>

#include <opencv2/core.hpp>

#include <ferry/format.hpp>

#include "memory/format_traits.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::get_traits;

namespace {

/// Returns the number of rows in the stacked cv::Mat for every two rows of the image.
int get_stacked_row_count(const format& pixel_format) {
    if (pixel_format.is_yuv() && pixel_format.get_plane_count() > 1) {
        return 2 + 4 / pixel_format.get_size_alignment().area();
    }
    return 2 * pixel_format.get_plane_count();
}

/// Returns true if `candidate`, a mono or Bayer format with `bits`, exists.
bool is_valid_sensor_format(const format& candidate) {
    const int bits = candidate.bits;
    return (bits == 10 || bits == 12 ||
            (bits == 14 && candidate.packing != sample_packing::gige)) &&
           candidate == format{.order = candidate.order,
                               .depth = candidate.is_packed() ? CV_8U : CV_16U,
                               .bits = bits,
                               .packing = candidate.packing};
}

}  // namespace

detail::packed_block detail::get_packed_block(const format& pixel_format) noexcept {
    if (!pixel_format.is_packed()) {
        return {};
    }
    return pixel_format.packing == sample_packing::gige || pixel_format.bits == 12
               ? packed_block{2, 3}
               : packed_block{4, std::max(pixel_format.bits / 2, 1)};
}

bool detail::is_valid(const format& candidate) noexcept {
    const layout_traits& traits = get_traits(candidate.order);
    if (candidate.alpha != alpha_mode::independent && candidate.order != layout::bgra &&
        candidate.order != layout::rgba) {
        return false;
    }
    if (candidate.is_raw() && candidate.bits != 0) {
        return is_valid_sensor_format(candidate);
    }
    if ((candidate.order == layout::hsv || candidate.order == layout::lab) &&
        candidate.depth != CV_8U && candidate.depth < CV_32F) {
        return false;
    }
    if (candidate.is_yuv()) {
        const bool has_valid_bits =
            candidate.bits == 0 || (candidate.bits > 8 && candidate.bits < 16);
        return !candidate.planar && !candidate.is_packed() &&
               (candidate.depth == CV_8U ? candidate.bits == 0
                                         : candidate.depth == CV_16U && has_valid_bits &&
                                               !traits.high_depth_name.empty());
    }
    if (candidate.order == layout::xyzrgb) {
        return candidate == format::xyzrgb32f;
    }
    const bool is_separable = traits.channel_count > 1 && !candidate.is_bayer();
    const format without_yuv_members{.order = candidate.order,
                                     .depth = candidate.depth,
                                     .planar = candidate.planar && is_separable,
                                     .alpha = candidate.alpha};
    return candidate.depth >= 0 && candidate.depth <= CV_16F && candidate == without_yuv_members;
}

std::size_t detail::get_stacked_pitch(const format& pixel_format, int plane,
                                      std::size_t first_pitch) noexcept {
    if (plane == 0 || !pixel_format.is_yuv()) {
        return first_pitch;
    }
    return first_pitch * CV_MAT_CN(pixel_format.plane_type(plane)) /
           pixel_format.get_size_alignment().width;
}

bool detail::has_uniform_pitch(const format& pixel_format) noexcept {
    return get_stacked_pitch(pixel_format, pixel_format.get_plane_count() - 1, 2) == 2;
}

cv::Size detail::get_padded_size(const format& pixel_format, cv::Size size) noexcept {
    const cv::Size alignment = pixel_format.get_size_alignment();
    const auto pad_length = [](int length, int multiple) {
        return length < std::numeric_limits<int>::max() ? length + length % multiple : length;
    };
    return {pad_length(size.width, alignment.width), pad_length(size.height, alignment.height)};
}

format format::of(int mat_type) {
    constexpr std::array layouts{layout::mono, layout::pair, layout::bgr, layout::bgra};
    const int channel_count = CV_MAT_CN(mat_type);
    if (channel_count > std::ssize(layouts)) {
        detail::fail("the cv::Mat type has {} channels, expected 1 to 4", channel_count);
    }
    return {layouts[channel_count - 1], CV_MAT_DEPTH(mat_type)};
}

int format::channels() const noexcept {
    return get_traits(order).channel_count;
}

bool format::is_yuv() const noexcept {
    return order >= layout::nv12 && order <= layout::uyvy;
}

bool format::is_bayer() const noexcept {
    return order >= layout::bayer_rggb;
}

bool format::is_raw() const noexcept {
    return is_bayer() || (order == layout::mono && bits != 0);
}

int format::get_bit_depth() const noexcept {
    return bits != 0 ? bits : 8 * CV_ELEM_SIZE1(depth);
}

int format::get_plane_count() const noexcept {
    return planar ? channels() : get_traits(order).plane_count;
}

int format::plane_type(int plane) const noexcept {
    if (is_yuv()) {
        return CV_MAKETYPE(depth, get_plane_count() < 3 && plane == get_plane_count() - 1 ? 2 : 1);
    }
    return CV_MAKETYPE(depth, planar || is_bayer() ? 1 : channels());
}

cv::Size format::plane_size(int plane, cv::Size size) const noexcept {
    if (plane == 0) {
        const auto [sample_count, byte_count] = detail::get_packed_block(*this);
        return {static_cast<int>(std::int64_t{size.width} / sample_count * byte_count),
                size.height};
    }
    const cv::Size padded = detail::get_padded_size(*this, size);
    return {padded.width / get_size_alignment().width, padded.height / get_size_alignment().height};
}

cv::Size format::get_size_alignment() const noexcept {
    return {std::max(get_traits(order).block_width, detail::get_packed_block(*this).sample_count),
            get_traits(order).block_height};
}

void format::require_size(cv::Size size) const {
    if (!detail::is_valid(*this)) {
        detail::fail("invalid format {}: its layout does not support this combination of members",
                     name());
    }
    if (size.empty()) {
        detail::fail("image size {}x{} is empty, expected a positive width and height", size.width,
                     size.height);
    }
    if (const int sample_count = detail::get_packed_block(*this).sample_count;
        is_packed() && (size.width % sample_count != 0 || size.width > 1 << 30)) {
        detail::fail("format {} needs a width that is a multiple of {} and at most 2^30, got {}",
                     name(), sample_count, size.width);
    }
    if (get_plane_count() == 1 && (size.width % get_size_alignment().width != 0 ||
                                   size.height % get_size_alignment().height != 0)) {
        detail::fail("format {} needs an even width{}, got {}x{}", name(),
                     get_size_alignment().height > 1 ? " and height" : "", size.width, size.height);
    }
    if (size.height > std::numeric_limits<int>::max() / get_plane_count()) {
        detail::fail(
            "image height {} exceeds the maximum of {} for the stacked planes of format {}",
            size.height, std::numeric_limits<int>::max() / get_plane_count(), name());
    }
}

cv::Size format::mat_size(cv::Size size) const noexcept {
    const cv::Size padded = detail::get_padded_size(*this, size);
    return {plane_size(0, padded).width,
            static_cast<int>(std::int64_t{padded.height} * get_stacked_row_count(*this) / 2)};
}

cv::Size format::image_size(cv::Size stacked_size) const {
    const auto [sample_count, byte_count] = detail::get_packed_block(*this);
    if (stacked_size.width % byte_count != 0) {
        detail::fail("a row of {} has a multiple of {} bytes, but the cv::Mat has {} columns",
                     name(), byte_count, stacked_size.width);
    }
    const cv::Size size{
        stacked_size.width / byte_count * sample_count,
        static_cast<int>(std::int64_t{stacked_size.height} * 2 / get_stacked_row_count(*this))};
    if (get_plane_count() > 1 && mat_size(size) != stacked_size) {
        detail::fail("a cv::Mat of {} rows and {} columns cannot hold the stacked planes of {}",
                     stacked_size.height, stacked_size.width, name());
    }
    require_size(size);
    return size;
}

cv::Mat format::get_plane(const cv::Mat& stacked, int plane, cv::Size size) const {
    if (stacked.type() != mat_type() || stacked.dims != 2 || stacked.size() != mat_size(size)) {
        detail::fail("a {}x{} {} image needs a {}x{} cv::Mat of type {}, got {}x{} of type {}",
                     size.width, size.height, name(), mat_size(size).width, mat_size(size).height,
                     cv::typeToString(mat_type()), stacked.cols, stacked.rows,
                     cv::typeToString(stacked.type()));
    }
    if (!stacked.isContinuous() && !detail::has_uniform_pitch(*this)) {
        detail::fail(
            "format {} needs a continuous cv::Mat, since its chroma pitch is ambiguous otherwise; "
            "transfer each frame::plane() separately",
            name());
    }
    if (plane < 0 || plane >= get_plane_count()) {
        detail::fail("format {} has no plane {}, expected an index from 0 to {}", name(), plane,
                     get_plane_count() - 1);
    }
    const auto get_pitch = [&](int index) {
        return detail::get_stacked_pitch(*this, index, stacked.step[0]);
    };
    uchar* start = stacked.data;
    for (int index = 0; index < plane; ++index) {
        start += get_pitch(index) * plane_size(index, detail::get_padded_size(*this, size)).height;
    }
    return {plane_size(plane, size), plane_type(plane), start, get_pitch(plane)};
}

}  // namespace ferry
