#include "io/video/encoder.hpp"

#include <cmath>
#include <cstdlib>

#include "io/video/stream_reader.hpp"

namespace ferry::video {
namespace {

constexpr int default_quality = 90;

/// Returns 0 unless `name` has four characters.
unsigned parse_fourcc(const std::string& name) {
    return name.size() == 4 ? MKTAG(name[0], name[1], name[2], name[3]) : 0;
}

const AVCodec& find_encoder(const writer_settings& settings) {
    const std::string name =
        settings.encoding.codec.empty() ? settings.container.encoder : settings.encoding.codec;
    const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str());
    if (codec == nullptr) {
        const std::array<const AVCodecTag*, 3> tags{avformat_get_riff_video_tags(),
                                                    avformat_get_mov_video_tags(), nullptr};
        if (const AVCodecDescriptor* descriptor = avcodec_descriptor_get_by_name(name.c_str())) {
            codec = avcodec_find_encoder(descriptor->id);
        } else if (const unsigned fourcc = parse_fourcc(name); fourcc != 0) {
            codec = avcodec_find_encoder(av_codec_get_id(tags.data(), fourcc));
        }
    }
    if (codec == nullptr || codec->type != AVMEDIA_TYPE_VIDEO) {
        throw_error(
            "cannot write {}: this FFmpeg has no such video encoder; --codec takes a name such as "
            "libx264 or ffv1, or a FourCC",
            name);
    }
    return *codec;
}

/// Maps quality 1, default_quality and 100 to the three values, and is linear between them.
double interpolate_quality(int quality, double worst, double standard, double best) {
    return quality < default_quality
               ? std::lerp(worst, standard, (quality - 1.0) / (default_quality - 1))
               : std::lerp(standard, best, (quality - default_quality) / (100.0 - default_quality));
}

/// Returns false if the encoder has no such option.
bool set_option(AVCodecContext& context, const char* name, const std::string& value) {
    return av_opt_set(&context, name, value.c_str(), AV_OPT_SEARCH_CHILDREN) >= 0;
}

void set_quality(AVCodecContext& context, int quality) {
    const bool is_h26x = is_one_of(context.codec_id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC});
    // H.264's CRF 0 would select a lossless profile that few players have.
    const std::string factor =
        std::to_string(std::lround(interpolate_quality(quality, is_h26x ? 51 : 63, 17, 1)));
    if (set_option(context, "crf", factor) || set_option(context, "cq", factor)) {
        // VP8 treats the bit rate as a cap, and has no value for none.
        context.bit_rate = context.codec_id == AV_CODEC_ID_VP8 ? 1'000'000'000 : 0;
        context.qmin = is_h26x ? context.qmin : 0;
        return;
    }
    const double scale = context.codec_id == AV_CODEC_ID_THEORA
                             ? interpolate_quality(quality, 0, 9, 10)
                             : interpolate_quality(quality, 31, 2, 1);
    context.flags |= AV_CODEC_FLAG_QSCALE;
    context.global_quality = static_cast<int>(std::lround(scale * FF_QP2LAMBDA));
    context.qmin = 1;
}

void set_codec_options(AVCodecContext& context) {
    const std::string_view name = context.codec->name;
    if (name == "ffv1") {
        // Version 3 has threads and checksums, but its slices can miss the last chroma column or
        // row of an odd size.
        constexpr int min_sliced_side = 16;
        const bool is_sliced = context.width % 2 == 0 && context.height % 2 == 0 &&
                               std::min(context.width, context.height) >= min_sliced_side;
        context.level = is_sliced ? 3 : 1;
        context.gop_size = 1;
    } else if (name == "libx265") {
        set_option(context, "x265-params", "log-level=none");
    } else if (name == "libsvtav1") {
        ::setenv("SVT_LOG", "0", 0);  // It prints without FFmpeg's log.
    } else if (name == "libvpx-vp9" || name == "libaom-av1") {
        set_option(context, "row-mt", "1");
        set_option(context, "cpu-used", "4");
    }
}

/// Keeps a FourCC that the user gave, where the container has it for this codec.
unsigned select_codec_tag(const writer_settings& settings, AVCodecID id,
                          const AVOutputFormat& muxer) {
    const std::string_view muxer_name = muxer.name;
    const unsigned fourcc = parse_fourcc(settings.encoding.codec);
    if (muxer_name == "avi" && id != AV_CODEC_ID_RAWVIDEO &&
        avcodec_descriptor_get_by_name(settings.encoding.codec.c_str()) == nullptr &&
        av_codec_get_id(muxer.codec_tag, fourcc) == id) {
        return fourcc;
    }
    // Apple's players refuse the default, hev1.
    return id == AV_CODEC_ID_HEVC && is_one_of(muxer_name, {"mp4", "mov"}) ? parse_fourcc("hvc1")
                                                                           : 0;
}

void copy_input_tags(AVCodecContext& context, const AVFrame& input,
                     const writer_settings& settings) {
    if (!settings.result.is_warped) {
        context.field_order = get_field_order(input);
    }
    if (context.field_order != AV_FIELD_PROGRESSIVE &&
        is_one_of(context.codec_id, {AV_CODEC_ID_H264, AV_CODEC_ID_MPEG2VIDEO})) {
        context.flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    }
    if (settings.encoding.drop.color_tags) {
        return;
    }
    if (is_one_of(input.color_trc, {AVCOL_TRC_SMPTE2084, AVCOL_TRC_ARIB_STD_B67}) &&
        !stores_color_tags(settings.container, *context.codec)) {
        throw_error("{} cannot hold the HDR color tags; use .mkv or .mp4, or --drop color-tags",
                    settings.container.extension);
    }
    context.color_primaries = input.color_primaries;
    context.color_trc = input.color_trc;
}

frame_ptr wrap_pixels(const image_planes& pixels, std::shared_ptr<void> owner) {
    frame_ptr frame = allocate_frame();
    std::ranges::copy(pixels.data, frame->data);
    std::ranges::copy(pixels.strides, frame->linesize);
    const auto release = [](void* reference, std::uint8_t* /*data*/) {
        delete static_cast<std::shared_ptr<void>*>(reference);
    };
    frame->buf[0] = require_allocated(av_buffer_create(pixels.data[0], 0, release,
                                                       new std::shared_ptr<void>{std::move(owner)},
                                                       AV_BUFFER_FLAG_READONLY));
    return frame;
}

}  // namespace

encoder::encoder(const writer_settings& settings, AVRational frame_rate,
                 const AVOutputFormat& muxer)
    : context_{require_allocated(avcodec_alloc_context3(&find_encoder(settings)))},
      format_{select_encoder_format(settings, *context_->codec)} {
    AVCodecContext& context = *context_;
    const result_description& result = settings.result;
    context.width = result.size.width;
    context.height = result.size.height;
    context.pix_fmt = format_.pixel_format;
    context.sample_aspect_ratio = {result.pixel_aspect.numerator, result.pixel_aspect.denominator};
    context.framerate = frame_rate;
    if (context.codec_id == AV_CODEC_ID_MPEG4) {  // Its time base has 16 bits.
        av_reduce(&context.framerate.num, &context.framerate.den, frame_rate.num, frame_rate.den,
                  UINT16_MAX);
    }
    context.time_base = av_inv_q(context.framerate);
    context.thread_count = 0;
    context.field_order = AV_FIELD_PROGRESSIVE;
    context.codec_tag = select_codec_tag(settings, context.codec_id, muxer);
    context.flags |= (muxer.flags & AVFMT_GLOBALHEADER) != 0 ? AV_CODEC_FLAG_GLOBAL_HEADER : 0;

    const frame_metadata* input = settings.first_frame.metadata.get();
    set_color_tags(context, format_.pipeline_format,
                   input != nullptr ? input->properties->colorspace : AVCOL_SPC_UNSPECIFIED);
    if (input != nullptr) {
        copy_input_tags(context, *input->properties, settings);
    }
    if (!is_lossless(*context.codec)) {
        set_quality(context, settings.encoding.quality.value_or(default_quality));
    } else if (settings.encoding.quality) {
        throw_error("{} is lossless and takes no --quality; use .mp4, or --codec libx264",
                    context.codec->name);
    }
    set_codec_options(context);

    const log_capture log;
    if (const int status = avcodec_open2(&context, nullptr, nullptr); status < 0) {
        throw_error("{} cannot encode {}x{} {} at {:g} frames per second ({}); try .mkv or --codec",
                    context.codec != nullptr ? context.codec->name : find_encoder(settings).name,
                    result.size.width, result.size.height,
                    av_get_pix_fmt_name(format_.pixel_format), av_q2d(frame_rate),
                    log.describe_failure(status));
    }
}

void encoder::send_frame(const image_planes& pixels, std::shared_ptr<void> owner,
                         const AVFrame* properties) {
    frame_ptr frame = wrap_pixels(pixels, std::move(owner));
    frame->width = context_->width;
    frame->height = context_->height;
    frame->format = to_pixel_format(format_.pipeline_format);
    const AVPixelFormat target = remove_jpeg_range(context_->pix_fmt);
    // The vector code of FFmpeg's own encoders may need aligned and padded rows.
    const bool reads_any_rows =
        context_->codec->wrapper_name != nullptr ||
        is_one_of(context_->codec_id, {AV_CODEC_ID_FFV1, AV_CODEC_ID_WRAPPED_AVFRAME});
    if (frame->format != target || !reads_any_rows) {
        frame.reset(require_allocated(av_frame_clone(&converter_.convert_frame(*frame, target))));
    }
    set_frame_properties(*frame, properties);
    frame->pts = frame_count_++;
    check_status(avcodec_send_frame(context_.get(), frame.get()), "cannot encode a frame");
}

void encoder::set_frame_properties(AVFrame& frame, const AVFrame* properties) const {
    frame.format = context_->pix_fmt;
    frame.quality = context_->global_quality;
    frame.sample_aspect_ratio = context_->sample_aspect_ratio;
    frame.color_range = context_->color_range;
    frame.colorspace = context_->colorspace;
    frame.color_primaries = context_->color_primaries;
    frame.color_trc = context_->color_trc;
    frame.chroma_location = context_->chroma_sample_location;
    set_field_order(frame, context_->field_order);
    if (properties == nullptr) {
        return;
    }
    if (context_->field_order != AV_FIELD_PROGRESSIVE) {
        set_field_order(frame, get_field_order(*properties));
    }
    if (const auto captions = get_side_data(*properties, AV_FRAME_DATA_A53_CC); !captions.empty()) {
        std::ranges::copy(
            captions,
            require_allocated(av_frame_new_side_data(&frame, AV_FRAME_DATA_A53_CC, captions.size()))
                ->data);
    }
}

void encoder::send_end() {
    check_status(avcodec_send_frame(context_.get(), nullptr), "cannot encode a frame");
}

bool encoder::receive_packet(AVPacket& packet) {
    const int status = avcodec_receive_packet(context_.get(), &packet);
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) {
        return false;
    }
    check_status(status, "cannot encode a frame");
    return true;
}

}  // namespace ferry::video
