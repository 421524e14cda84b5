#include "io/video/format_selection.hpp"

#include <vector>

#include "io/video/pixel_formats.hpp"

namespace ferry::video {
namespace {

using format_list = std::vector<AVPixelFormat>;

format_list list_pixel_formats(const AVCodec& encoder) {
    format_list formats;
    const AVPixelFormat* entry = get_pixel_formats(encoder);
    for (; entry != nullptr && *entry != AV_PIX_FMT_NONE; ++entry) {
        formats.push_back(*entry);
    }
    if (encoder.id == AV_CODEC_ID_WRAPPED_AVFRAME) {  // The formats of Y4M.
        formats = {AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16};
        for (const layout order : {layout::i420, layout::i422, layout::i444}) {
            for (const int bit_depth : {8, 9, 10, 12, 14, 16}) {
                formats.push_back(to_pixel_format(make_yuv_format(order, bit_depth)));
            }
        }
    } else if (formats.empty()) {
        formats = {AV_PIX_FMT_YUV420P, AV_PIX_FMT_BGR24};
    }
    return formats;
}

/// The significant bits of the result. Decoding to 16 bits adds none to the input's.
int get_result_bit_depth(const writer_settings& settings) {
    const format& result = settings.result.format;
    if (result.depth == CV_8U) {
        return 8;
    }
    if (is_yuv(to_pixel_format(result))) {
        return get_bit_depth(to_pixel_format(result));
    }
    const int input_bit_depth = settings.first_frame.description.bit_depth;
    return input_bit_depth > 8 ? std::min(input_bit_depth, 16) : 16;
}

/// The smallest RGB or gray format that holds `result` exactly.
std::optional<encoder_format> select_rgb_format(format result, const format_list& formats) {
    // The host converts from BGR orders only.
    result.order = result.order == layout::rgb ? layout::bgr : result.order;
    result.order = result.order == layout::rgba ? layout::bgra : result.order;
    const AVPixelFormat source = to_pixel_format(result);
    const auto get_component_count = [](AVPixelFormat entry) {
        return av_pix_fmt_desc_get(entry)->nb_components;
    };
    format_list exact;
    std::ranges::copy_if(formats, std::back_inserter(exact), [&](AVPixelFormat entry) {
        return !is_yuv(entry) && get_bit_depth(entry) == get_bit_depth(source) &&
               (entry == source || has_flag(entry, AV_PIX_FMT_FLAG_RGB)) &&
               get_component_count(entry) >= get_component_count(source);
    });
    if (exact.empty()) {
        return std::nullopt;
    }
    return encoder_format{result, std::ranges::min(exact, {}, get_component_count)};
}

/// The matrix, range and siting for a YUV output, in a format whose layout is yet to be set.
format select_yuv_encoding(const writer_settings& settings, const AVCodec& encoder) {
    const format& input = settings.first_frame.description.format;
    const format assumed = format::i420.with(get_default_matrix(settings.result.size));
    if (encoder.id == AV_CODEC_ID_MJPEG) {
        return format::i420.with(yuv_range::full).with(chroma_siting::center);
    }
    if (is_one_of(encoder.id, {AV_CODEC_ID_VP8, AV_CODEC_ID_THEORA})) {
        return format::i420.with(chroma_siting::center);
    }
    if (is_yuv(to_pixel_format(settings.result.format)) && !settings.selects_yuv_encoding) {
        return settings.result.format;
    }
    if (!is_yuv(to_pixel_format(input))) {
        return assumed.with(chroma_siting::left);
    }
    if (stores_color_tags(settings.container, encoder)) {
        return input;
    }
    // Y4M records the range, but not the matrix.
    return assumed.with(input.siting)
        .with(encoder.id == AV_CODEC_ID_WRAPPED_AVFRAME ? input.range : yuv_range::limited);
}

/// The subsamplings to try, in order: the preferred one, then the finer, then the coarser.
std::vector<layout> list_subsamplings(const writer_settings& settings, const AVCodec& encoder) {
    const AVPixelFormat result = to_pixel_format(settings.result.format);
    const AVPixelFormat input = to_pixel_format(settings.first_frame.description.format);
    if (is_yuv(result)) {
        return {get_planar_layout(result)};
    }
    // H.264 and HEVC crop in whole chroma samples.
    if ((settings.result.size.width % 2 != 0 || settings.result.size.height % 2 != 0) &&
        is_one_of(encoder.id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC})) {
        return {layout::i444, layout::i420};
    }
    const layout preferred = is_yuv(input) ? get_planar_layout(input) : layout::i420;
    return {preferred, preferred == layout::i420 ? layout::i422 : layout::i444, layout::i444,
            layout::i422, layout::i420};
}

std::optional<encoder_format> select_yuv_format(const writer_settings& settings,
                                                const AVCodec& encoder,
                                                const format_list& formats) {
    const format encoding = select_yuv_encoding(settings, encoder);
    for (const layout order : list_subsamplings(settings, encoder)) {
        for (int bit_depth = get_result_bit_depth(settings); bit_depth <= 16; ++bit_depth) {
            const format candidate = make_yuv_format(order, bit_depth)
                                         .with(encoding.matrix)
                                         .with(encoding.range)
                                         .with(encoding.siting);
            // MJPEG lists its full-range formats first, and the other encoders list theirs last.
            const auto entry =
                std::ranges::find(formats, to_pixel_format(candidate), remove_jpeg_range);
            if (entry != formats.end()) {
                return encoder_format{candidate, *entry};
            }
        }
    }
    return std::nullopt;
}

/// True if an encoder that has both is to store RGB or gray, and not YUV.
bool prefers_rgb(const writer_settings& settings, const AVCodec& encoder) {
    const format& input = settings.first_frame.description.format;
    if (!is_lossless(encoder)) {
        return false;
    }
    if (settings.result.is_converted || !is_yuv(to_pixel_format(input))) {
        return true;
    }
    // Without tags, programs agree only on limited-range BT.601 at standard definition.
    return !stores_color_tags(settings.container, encoder) &&
           (input.matrix != yuv_matrix::bt601 || input.range != yuv_range::limited ||
            get_default_matrix(settings.result.size) != yuv_matrix::bt601);
}

}  // namespace

bool is_lossless(const AVCodec& encoder) {
    const int properties = avcodec_descriptor_get(encoder.id)->props;
    return (properties & (AV_CODEC_PROP_LOSSLESS | AV_CODEC_PROP_LOSSY)) == AV_CODEC_PROP_LOSSLESS;
}

bool stores_color_tags(const container& target, const AVCodec& encoder) {
    return is_one_of(std::string_view{target.muxer}, {"matroska", "webm", "mp4", "mov"}) ||
           is_one_of(encoder.id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_AV1});
}

encoder_format select_encoder_format(const writer_settings& settings, const AVCodec& encoder) {
    const format& result = settings.result.format;
    const format_list formats = list_pixel_formats(encoder);
    const bool has_alpha = is_one_of(result.order, {layout::bgra, layout::rgba});
    const bool is_yuv_result = result.order >= layout::nv12 && result.order <= layout::uyvy;
    const bool is_depth = result.order == layout::depth;
    if (is_yuv_result && to_pixel_format(result) == AV_PIX_FMT_NONE) {
        throw_error("a video cannot hold that YUV format; try --to yuv420p10 or --to yuv444p16");
    }
    const auto rgb = is_yuv_result || (is_depth && !is_lossless(encoder))
                         ? std::nullopt
                         : select_rgb_format(result, formats);
    const auto yuv =
        has_alpha || is_depth ? std::nullopt : select_yuv_format(settings, encoder, formats);
    if (rgb && (!yuv || prefers_rgb(settings, encoder))) {
        return *rgb;
    }
    if (yuv) {
        return *yuv;
    }
    if (is_depth) {
        throw_error("{} cannot hold depth readings exactly; use .mkv with FFV1", encoder.name);
    }
    if (has_alpha) {
        throw_error(
            "{} cannot hold alpha beside RGB, and ferry-run writes no YUV with alpha; drop it with "
            "--to bgr8, or use .mkv with FFV1",
            encoder.name);
    }
    const char* channels = result.order == layout::mono ? "gray" : "color";
    const bool has_10_bits = std::ranges::count(formats, AV_PIX_FMT_YUV420P10) > 0;
    throw_error("{} cannot hold {}-bit {}; reduce it with --to {}, or use .mkv with FFV1",
                encoder.name, get_result_bit_depth(settings),
                is_yuv_result ? "YUV of that subsampling" : channels,
                has_10_bits ? "yuv420p10" : "bgr8");
}

}  // namespace ferry::video
