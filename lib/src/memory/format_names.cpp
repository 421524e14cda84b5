// Conversion between formats and their names: format::name() and format::named().

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include <boost/algorithm/string/case_conv.hpp>

#include <ferry/format.hpp>

#include "memory/format_traits.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

// Each array is indexed by a cv::Mat depth or by the enumeration that it names.
using suffix_list = std::span<const std::string_view>;
constexpr auto depth_suffixes =
    std::to_array<std::string_view>({"8", "8s", "16", "16s", "32s", "32f", "64f", "16f"});
constexpr auto matrix_suffixes =
    std::to_array<std::string_view>({"_bt601", "_bt709", "_bt2020", "_smpte240m", "_fcc"});
constexpr auto range_suffixes = std::to_array<std::string_view>({"_limited", "_full"});
constexpr auto siting_suffixes = std::to_array<std::string_view>(
    {"_replicated", "_left", "_center", "_topleft", "_top", "_bottomleft", "_bottom"});
constexpr auto packing_suffixes = std::to_array<std::string_view>({"", "_csi2p", "p", "packed"});
constexpr auto alpha_suffixes = std::to_array<std::string_view>({"_independent", "_straight"});

/// Returns the suffix of `value`, or an empty string for the default, which has index 0.
std::string_view get_suffix(suffix_list suffixes, auto value) {
    const std::size_t index = std::to_underlying(value);
    return index == 0 ? "" : suffixes[index];
}

/// If `text` ends in one of `suffixes`, removes it and stores its index in `value`.
template <class Enum>
bool consume_suffix(std::string_view& text, suffix_list suffixes, std::optional<Enum>& value) {
    const auto match =
        std::ranges::find_if(suffixes, [&](auto suffix) { return text.ends_with(suffix); });
    if (match == suffixes.end() || value) {
        return false;
    }
    text.remove_suffix(match->size());
    value = static_cast<Enum>(match - suffixes.begin());
    return true;
}

using name_table = std::map<std::string, format, std::less<>>;

void add_canonical_names(name_table& names) {
    const auto add_if_valid = [&](const format& candidate) {
        if (detail::is_valid(candidate)) {
            names.emplace(candidate.name(), candidate);
        }
    };
    for (std::size_t index = 0; index < detail::all_layouts.size(); ++index) {
        const auto order = static_cast<layout>(index);
        for (int depth = 0; depth < std::ssize(depth_suffixes); ++depth) {
            add_if_valid({order, depth});
            add_if_valid({order, depth, true});
        }
        for (int bits = 9; bits < 16; ++bits) {
            add_if_valid({.order = order, .depth = CV_16U, .bits = bits});
            for (const auto packing :
                 {sample_packing::csi2, sample_packing::pfnc, sample_packing::gige}) {
                add_if_valid({.order = order, .bits = bits, .packing = packing});
            }
        }
    }
}

/// Adds the names in FFmpeg's pixfmt.h that differ from ferry's. Their "le" suffix is optional.
void add_ffmpeg_names(name_table& names) {
    names.insert({{"gray", format::mono8},
                  {"gray8", format::mono8},
                  {"gray16", format::mono16},
                  {"gray10", names.at("mono10")},
                  {"gray12", names.at("mono12")},
                  {"gray14", names.at("mono14")},
                  {"grayf16", format::mono16f},
                  {"grayf32", format::mono32f},
                  {"bgr24", format::bgr8},
                  {"rgb24", format::rgb8},
                  {"bgr48", format::bgr16},
                  {"rgb48", format::rgb16},
                  {"rgbf32", format::rgb32f},
                  {"bgra", format::bgra8},
                  {"rgba", format::rgba8},
                  {"bgr0", format::bgra8},
                  {"rgb0", format::rgba8},
                  {"bgra64", format::bgra16},
                  {"rgba64", format::rgba16},
                  {"rgbaf32", format::rgba32f},
                  {"yuv420p", format::i420},
                  {"yuv422p", format::i422},
                  {"yuv444p", format::i444},
                  {"yuvj420p", format::i420.with(yuv_range::full)},
                  {"yuvj422p", format::i422.with(yuv_range::full)},
                  {"yuvj444p", format::i444.with(yuv_range::full)},
                  {"yuyv422", format::yuyv},
                  {"uyvy422", format::uyvy}});
}

/// Adds the names in ROS's sensor_msgs/image_encodings.hpp that differ from ferry's.
void add_ros_names(name_table& names) {
    names.insert({{"yuv422", format::uyvy}, {"yuv422_yuy2", format::yuyv}, {"yuy2", format::yuyv}});
    constexpr std::array depth_names{"8u", "8s", "16u", "16s", "32s", "32f", "64f"};
    for (int depth = 0; depth < std::ssize(depth_names); ++depth) {
        for (int channel_count = 1; channel_count <= 4; ++channel_count) {
            names.emplace(std::format("{}c{}", depth_names[depth], channel_count),
                          format::of(CV_MAKETYPE(depth, channel_count)));
        }
    }
}

/// Adds the names of GenICam and libcamera for each Bayer format, such as "bayerrg12p" and
/// "srggb12_csi2p". V4L2's "srggb12p" is CSI-2's packing, and not GenICam's.
void add_sensor_names(name_table& names) {
    name_table aliases;
    for (const auto& [name, pixels] : names) {
        if (pixels.is_bayer()) {
            const std::string pattern = name.substr(6, 4);
            aliases.emplace("bayer" + pattern.substr(0, 2) + name.substr(10), pixels);
            if (pixels.packing <= sample_packing::csi2) {
                aliases.emplace('s' + name.substr(6), pixels);
            }
            if (pixels.packing == sample_packing::csi2) {
                aliases.emplace(std::format("s{}{}p", pattern, pixels.bits), pixels);
            }
        }
    }
    names.merge(aliases);
}

/// Looks up a name that has no suffixes for matrix, range, siting or alpha.
std::optional<format> find_base_format(std::string_view name) {
    static const name_table names = [] {
        name_table table;
        add_canonical_names(table);
        add_ffmpeg_names(table);
        add_ros_names(table);
        add_sensor_names(table);
        return table;
    }();
    const bool has_endian_suffix = name.ends_with("le");
    const auto entry = names.find(name.substr(0, name.size() - (has_endian_suffix ? 2 : 0)));
    if (entry == names.end() || (has_endian_suffix && entry->second.get_bit_depth() == 8)) {
        return std::nullopt;
    }
    return entry->second;
}

}  // namespace

format format::named(std::string_view name) {
    const std::string lower_case = boost::to_lower_copy(std::string{name});
    std::string_view stem = lower_case;
    std::optional<yuv_matrix> parsed_matrix;
    std::optional<yuv_range> parsed_range;
    std::optional<chroma_siting> parsed_siting;
    std::optional<alpha_mode> parsed_alpha;
    while (consume_suffix(stem, matrix_suffixes, parsed_matrix) ||
           consume_suffix(stem, range_suffixes, parsed_range) ||
           consume_suffix(stem, siting_suffixes, parsed_siting) ||
           consume_suffix(stem, alpha_suffixes, parsed_alpha)) {
    }
    if (std::optional<format> result = find_base_format(stem)) {
        result->matrix = parsed_matrix.value_or(result->matrix);
        result->range = parsed_range.value_or(result->range);
        result->siting = parsed_siting.value_or(result->siting);
        result->alpha = parsed_alpha.value_or(result->alpha);
        if (detail::is_valid(*result)) {
            return *result;
        }
    }
    if (stem.ends_with("be") && find_base_format(stem.substr(0, stem.size() - 2))) {
        detail::fail("the format '{}' is big-endian, but pixels must be little-endian", name);
    }
    detail::fail(
        "unknown format '{}'; valid names include mono8, bgr8, rgba16, rgb32f, rgb16f_planar, "
        "hsv8, lab32f, depth16, bayer_rggb8, bayer_bggr12, mono10p, mono12packed, "
        "bayer_grbg10_csi2p, nv12, i420, i422, i444, yuyv, p010, yuv420p10 and nv12_bt709_full",
        name);
}

std::string format::name() const {
    const detail::layout_traits& traits = detail::get_traits(order);
    std::string stem{traits.name};
    if (depth == CV_16U && !traits.high_depth_name.empty()) {
        stem = std::format("{}{}", traits.high_depth_name, get_bit_depth());
    } else if (is_raw() && bits != 0) {
        stem += std::format("{}{}", bits, get_suffix(packing_suffixes, packing));
    } else if (!is_yuv() || depth != CV_8U) {
        stem += depth >= 0 && depth < std::ssize(depth_suffixes) ? depth_suffixes[depth] : "?";
    }
    return std::format("{}{}{}{}{}{}", stem, planar ? "_planar" : "",
                       get_suffix(matrix_suffixes, matrix), get_suffix(range_suffixes, range),
                       get_suffix(siting_suffixes, siting), get_suffix(alpha_suffixes, alpha));
}

}  // namespace ferry
