#include "io/video/pixel_formats.hpp"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

extern "C" {
#include <libswscale/swscale.h>
}

namespace ferry::video {
namespace {

/// Pairs of equivalent values. A lookup in either direction takes the first match.
template <class Ffmpeg, class Ferry>
using equivalence_table = std::vector<std::pair<Ffmpeg, Ferry>>;

template <class Ffmpeg, class Ferry>
std::optional<Ferry> find_ferry_value(const equivalence_table<Ffmpeg, Ferry>& table, Ffmpeg key) {
    const auto entry = std::ranges::find(table, key, &std::pair<Ffmpeg, Ferry>::first);
    return entry == table.end() ? std::nullopt : std::optional{entry->second};
}

template <class Ffmpeg, class Ferry>
std::optional<Ffmpeg> find_ffmpeg_value(const equivalence_table<Ffmpeg, Ferry>& table, Ferry key) {
    const auto entry = std::ranges::find(table, key, &std::pair<Ffmpeg, Ferry>::second);
    return entry == table.end() ? std::nullopt : std::optional{entry->first};
}

equivalence_table<AVPixelFormat, format> make_format_table() {
    equivalence_table<AVPixelFormat, format> table{
        {AV_PIX_FMT_GRAY8, format::mono8},
        {AV_PIX_FMT_GRAY16, format::mono16},
        {AV_PIX_FMT_GRAYF32, format::mono32f},
        {AV_PIX_FMT_BGR24, format::bgr8},
        {AV_PIX_FMT_BGR48, format::bgr16},
        {AV_PIX_FMT_BGRA, format::bgra8},
        {AV_PIX_FMT_BGRA64, format::bgra16},
        {AV_PIX_FMT_NV12, format::nv12},
        {AV_PIX_FMT_NV21, format::nv21},
        {AV_PIX_FMT_NV16, format::nv16},
        {AV_PIX_FMT_NV24, format::nv24},
        {AV_PIX_FMT_P010, format::p010},
        {AV_PIX_FMT_P016, {layout::nv12, CV_16U}},
        {AV_PIX_FMT_YUYV422, format::yuyv},
        {AV_PIX_FMT_UYVY422, format::uyvy},
        {AV_PIX_FMT_BAYER_RGGB8, format::bayer_rggb8},
        {AV_PIX_FMT_BAYER_BGGR8, format::bayer_bggr8},
        {AV_PIX_FMT_BAYER_GBRG8, format::bayer_gbrg8},
        {AV_PIX_FMT_BAYER_GRBG8, format::bayer_grbg8},
        {AV_PIX_FMT_BAYER_RGGB16, format::bayer_rggb16},
        {AV_PIX_FMT_BAYER_BGGR16, format::bayer_bggr16},
        {AV_PIX_FMT_BAYER_GBRG16, format::bayer_gbrg16},
        {AV_PIX_FMT_BAYER_GRBG16, format::bayer_grbg16},
    };
    for (const auto& [name, order] : {std::pair{"yuv420p", layout::i420},
                                      {"yuv422p", layout::i422},
                                      {"yuv444p", layout::i444}}) {
        table.emplace_back(av_get_pix_fmt(name), make_yuv_format(order, 8));
        for (const int bit_depth : {9, 10, 12, 14, 16}) {
            table.emplace_back(av_get_pix_fmt(std::format("{}{}", name, bit_depth).c_str()),
                               make_yuv_format(order, bit_depth));
        }
    }
    return table;
}

// RGB orders are absent, so that color video always enters a pipeline as BGR.
const equivalence_table<AVPixelFormat, format> format_table = make_format_table();

const equivalence_table<AVColorSpace, yuv_matrix> matrix_table{
    {AVCOL_SPC_SMPTE170M, yuv_matrix::bt601},     {AVCOL_SPC_BT470BG, yuv_matrix::bt601},
    {AVCOL_SPC_BT709, yuv_matrix::bt709},         {AVCOL_SPC_BT2020_NCL, yuv_matrix::bt2020},
    {AVCOL_SPC_SMPTE240M, yuv_matrix::smpte240m}, {AVCOL_SPC_FCC, yuv_matrix::fcc},
};

const equivalence_table<AVChromaLocation, chroma_siting> siting_table{
    {AVCHROMA_LOC_LEFT, chroma_siting::left},
    {AVCHROMA_LOC_CENTER, chroma_siting::center},
    {AVCHROMA_LOC_TOPLEFT, chroma_siting::top_left},
    {AVCHROMA_LOC_TOP, chroma_siting::top},
    {AVCHROMA_LOC_BOTTOMLEFT, chroma_siting::bottom_left},
    {AVCHROMA_LOC_BOTTOM, chroma_siting::bottom},
};

AVPixelFormat get_pixel_format(const AVFrame& frame) {
    return remove_jpeg_range(static_cast<AVPixelFormat>(frame.format));
}

bool is_full_range(const AVFrame& frame) {
    return frame.color_range == AVCOL_RANGE_JPEG || get_pixel_format(frame) != frame.format;
}

yuv_matrix get_matrix(const AVFrame& frame) {
    if (const std::optional<yuv_matrix> tagged = find_ferry_value(matrix_table, frame.colorspace)) {
        return *tagged;
    }
    // YUV planes with the RGB tag come from writers that leave the field at zero.
    if (!is_one_of(frame.colorspace, {AVCOL_SPC_UNSPECIFIED, AVCOL_SPC_RESERVED, AVCOL_SPC_RGB})) {
        const char* name = av_color_space_name(frame.colorspace);
        throw_error("the color matrix {} is not supported", name != nullptr ? name : "of the file");
    }
    return get_default_matrix({frame.width, frame.height});
}

bool has_alpha(const AVFrame& frame) {
    if (frame.format != AV_PIX_FMT_PAL8) {
        return has_flag(get_pixel_format(frame), AV_PIX_FMT_FLAG_ALPHA);
    }
    const std::span palette{reinterpret_cast<const std::uint32_t*>(frame.data[1]), AVPALETTE_COUNT};
    // Unused entries are often transparent, so only those that occur count.
    for (int row = 0; row < frame.height; ++row) {
        const std::span indices(frame.data[0] + row * frame.linesize[0], frame.width);
        if (std::ranges::any_of(indices, [&](auto index) { return palette[index] < 0xFF000000; })) {
            return true;
        }
    }
    return false;
}

format select_layout(const AVFrame& frame) {
    const AVPixelFormat source = get_pixel_format(frame);
    const bool is_odd_packed =
        frame.width % 2 != 0 && is_one_of(source, {AV_PIX_FMT_YUYV422, AV_PIX_FMT_UYVY422});
    if (const auto same = find_ferry_value(format_table, source); same && !is_odd_packed) {
        return *same;
    }
    const int depth = get_bit_depth(source) > 8 ? CV_16U : CV_8U;
    if (has_alpha(frame)) {
        return {layout::bgra, depth};
    }
    if (is_yuv(source)) {
        return make_yuv_format(get_planar_layout(source), get_bit_depth(source));
    }
    const bool is_gray =
        av_pix_fmt_desc_get(source)->nb_components == 1 && !has_flag(source, AV_PIX_FMT_FLAG_PAL);
    return {is_gray ? layout::mono : layout::bgr, depth};
}

template <class Sample>
void expand_samples(const image_planes& pixels, const frame_description& description) {
    constexpr float white = std::numeric_limits<Sample>::max();
    // The size of one 8-bit level, after the stored samples were scaled to `white`.
    const float level =
        white * std::exp2(description.bit_depth - 8) / (std::exp2(description.bit_depth) - 1);
    for (int row = 0; row < description.size.height; ++row) {
        auto* samples = reinterpret_cast<Sample*>(pixels.data[0] + row * pixels.strides[0]);
        for (Sample& sample : std::span(samples, description.size.width)) {
            sample = std::lround(std::clamp((sample / level - 16) / 219, 0.0f, 1.0f) * white);
        }
    }
}

}  // namespace

format select_input_format(const AVFrame& frame) {
    format result = select_layout(frame);
    if (result.order == layout::bgra) {
        result.alpha = alpha_mode::straight;
    } else if (is_yuv(to_pixel_format(result))) {
        const bool is_full = is_full_range(frame);
        result.matrix = get_matrix(frame);
        result.range = is_full ? yuv_range::full : yuv_range::limited;
        result.siting = find_ferry_value(siting_table, frame.chroma_location)
                            .value_or(is_full ? chroma_siting::center : chroma_siting::left);
    }
    return result;
}

AVPixelFormat to_pixel_format(const format& source) {
    const format untagged{.order = source.order == layout::depth ? layout::mono : source.order,
                          .depth = source.depth,
                          .planar = source.planar,
                          .bits = source.bits};
    return find_ffmpeg_value(format_table, untagged).value_or(AV_PIX_FMT_NONE);
}

AVPixelFormat remove_jpeg_range(AVPixelFormat source) {
    switch (source) {
    case AV_PIX_FMT_YUVJ411P: return AV_PIX_FMT_YUV411P;
    case AV_PIX_FMT_YUVJ420P: return AV_PIX_FMT_YUV420P;
    case AV_PIX_FMT_YUVJ422P: return AV_PIX_FMT_YUV422P;
    case AV_PIX_FMT_YUVJ440P: return AV_PIX_FMT_YUV440P;
    case AV_PIX_FMT_YUVJ444P: return AV_PIX_FMT_YUV444P;
    default: return source;
    }
}

format make_yuv_format(layout order, int bit_depth) {
    return {.order = order,
            .depth = bit_depth > 8 ? CV_16U : CV_8U,
            .bits = bit_depth % 8 == 0 ? 0 : bit_depth};
}

layout get_planar_layout(AVPixelFormat source) {
    const AVPixFmtDescriptor& descriptor = *av_pix_fmt_desc_get(source);
    if (descriptor.log2_chroma_w != 1) {
        return layout::i444;
    }
    return descriptor.log2_chroma_h == 1 ? layout::i420 : layout::i422;
}

int get_bit_depth(AVPixelFormat source) {
    const AVPixFmtDescriptor& descriptor = *av_pix_fmt_desc_get(source);
    // The components of a Bayer format give each color's share of one sample.
    return has_flag(source, AV_PIX_FMT_FLAG_BAYER) ? av_get_bits_per_pixel(&descriptor)
                                                   : descriptor.comp[0].depth;
}

bool has_flag(AVPixelFormat source, std::uint64_t flag) {
    return (av_pix_fmt_desc_get(source)->flags & flag) != 0;
}

bool is_yuv(AVPixelFormat source) {
    return source != AV_PIX_FMT_NONE && av_pix_fmt_desc_get(source)->nb_components >= 3 &&
           !has_flag(source, AV_PIX_FMT_FLAG_RGB) &&
           !is_one_of(source, {AV_PIX_FMT_XYZ12LE, AV_PIX_FMT_XYZ12BE});
}

yuv_matrix get_default_matrix(cv::Size size) {
    return size.width >= 1280 || size.height > 576 ? yuv_matrix::bt709 : yuv_matrix::bt601;
}

void set_color_tags(AVCodecContext& encoder, const format& source, AVColorSpace input_matrix) {
    if (!is_yuv(to_pixel_format(source))) {
        encoder.color_range = AVCOL_RANGE_JPEG;
        encoder.colorspace =
            has_flag(encoder.pix_fmt, AV_PIX_FMT_FLAG_RGB) ? AVCOL_SPC_RGB : AVCOL_SPC_UNSPECIFIED;
        return;
    }
    encoder.color_range = source.range == yuv_range::full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    encoder.colorspace = find_ferry_value(matrix_table, input_matrix) == source.matrix
                             ? input_matrix
                             : find_ffmpeg_value(matrix_table, source.matrix).value();
    encoder.chroma_sample_location =
        find_ffmpeg_value(siting_table, source.siting).value_or(AVCHROMA_LOC_UNSPECIFIED);
}

void expand_gray_range(const image_planes& pixels, const frame_description& description) {
    if (description.format == format::mono8 && description.bit_depth == 8) {
        expand_samples<std::uint8_t>(pixels, description);
    } else if (description.format == format::mono16) {
        expand_samples<std::uint16_t>(pixels, description);
    }
}

void pixel_converter::context_deleter::operator()(SwsContext* context) const {
    sws_freeContext(context);
}

const AVFrame& pixel_converter::convert_frame(const AVFrame& source, AVPixelFormat target_format) {
    const AVPixelFormat source_format = get_pixel_format(source);
    const bool decodes_yuv = is_yuv(source_format) && !is_yuv(target_format);
    // Replicating chroma samples keeps their values.
    const int flags =
        (decodes_yuv ? SWS_BILINEAR : SWS_POINT) | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT;
    context_.reset(sws_getCachedContext(context_.release(), source.width, source.height,
                                        source_format, source.width, source.height, target_format,
                                        flags, nullptr, nullptr, nullptr));
    if (!context_) {
        throw_error("cannot convert {} to {}", av_get_pix_fmt_name(source_format),
                    av_get_pix_fmt_name(target_format));
    }
    if (decodes_yuv) {
        constexpr int one = 1 << 16;
        const int* matrix =
            sws_getCoefficients(find_ffmpeg_value(matrix_table, get_matrix(source)).value());
        sws_setColorspaceDetails(context_.get(), matrix, is_full_range(source), matrix, 1, 0, one,
                                 one);
    }
    if (target_->format != target_format || target_->width != source.width ||
        target_->height != source.height || av_frame_is_writable(target_.get()) == 0) {
        av_frame_unref(target_.get());
        target_->format = target_format;
        target_->width = source.width;
        target_->height = source.height;
        check_status(av_frame_get_buffer(target_.get(), 0), "cannot allocate a frame");
    }
    check_status(sws_scale(context_.get(), source.data, source.linesize, 0, source.height,
                           target_->data, target_->linesize),
                 "cannot convert a frame");
    return *target_;
}

}  // namespace ferry::video
