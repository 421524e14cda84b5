#include "io/video/stream_reader.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

extern "C" {
#include <libavutil/imgutils.h>
}

namespace ferry::video {
namespace {

/// A display matrix maps the x axis to (m[0], m[1]) and the y axis to (m[3], m[4]), with y down.
std::optional<orientation> parse_display_matrix(std::span<const std::uint8_t> bytes) {
    std::array<std::int32_t, 9> m{};
    if (bytes.size() < sizeof m) {
        return std::nullopt;
    }
    std::memcpy(m.data(), bytes.data(), sizeof m);
    const bool is_mirrored = std::int64_t{m[0]} * m[4] < std::int64_t{m[1]} * m[3];
    const double sign = is_mirrored ? -1 : 1;
    const long degrees = std::lround(std::atan2(sign * m[1], sign * m[0]) * 180 / std::numbers::pi);
    return orientation{is_mirrored, static_cast<int>((degrees + 360) % 360)};
}

const AVCodec& find_decoder(const AVStream& stream) {
    const AVCodecID id = stream.codecpar->codec_id;
    // Only libvpx decodes the alpha plane that WebM stores beside a frame.
    const AVCodec* codec = nullptr;
    if (is_one_of(id, {AV_CODEC_ID_VP8, AV_CODEC_ID_VP9}) &&
        av_dict_get(stream.metadata, "alpha_mode", nullptr, 0) != nullptr) {
        codec = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    }
    codec = codec != nullptr ? codec : avcodec_find_decoder(id);
    if (codec == nullptr) {
        throw_error("this FFmpeg has no decoder for the video codec ({})", avcodec_get_name(id));
    }
    return *codec;
}

codec_context_ptr open_decoder(const AVStream& stream, bool ignores_errors) {
    codec_context_ptr decoder{require_allocated(avcodec_alloc_context3(&find_decoder(stream)))};
    constexpr std::string_view failure = "not a video that can be decoded";
    check_status(avcodec_parameters_to_context(decoder.get(), stream.codecpar), failure);
    decoder->pkt_timebase = stream.time_base;
    decoder->thread_count = 0;
    decoder->flags |= AV_CODEC_FLAG_UNALIGNED;  // Otherwise a left crop is rounded down.
    // With AV_EF_EXPLODE, the H.264 decoder refuses intact streams that start at an open GOP.
    if (!ignores_errors && decoder->codec_id != AV_CODEC_ID_H264) {
        decoder->err_recognition = AV_EF_EXPLODE | AV_EF_CRCCHECK;
    }
    check_status(avcodec_open2(decoder.get(), nullptr, nullptr), failure);
    return decoder;
}

}  // namespace

stream_reader::stream_reader(demuxer input, bool ignores_errors)
    : input_{std::move(input)},
      stream_{&find_video_stream(input_.get_context())},
      frame_rate_{av_guess_frame_rate(&input_.get_context(), stream_, nullptr)},
      ignores_errors_{ignores_errors},
      decoder_{open_decoder(*stream_, ignores_errors)} {
    description_.orientation =
        parse_display_matrix(get_side_data(*stream_, AV_PKT_DATA_DISPLAYMATRIX))
            .value_or(orientation{});
}

std::optional<frame_header> stream_reader::decode_frame() {
    if (!receive_frame()) {
        return std::nullopt;
    }
    description_ = describe_frame();
    previous_metadata_ = make_metadata();
    ++frame_count_;
    return frame_header{
        description_, previous_metadata_,
        static_cast<double>(previous_metadata_->timestamp) * av_q2d(stream_->time_base)};
}

void stream_reader::copy_pixels(const image_planes& target, bool keeps_stored_values) {
    AVPixelFormat target_format = to_pixel_format(description_.format);
    if (keeps_stored_values && target_format == AV_PIX_FMT_GRAY16 && description_.bit_depth < 16) {
        target_format = av_get_pix_fmt(std::format("gray{}", description_.bit_depth).c_str());
    }
    const AVFrame& source =
        remove_jpeg_range(static_cast<AVPixelFormat>(frame_->format)) == target_format
            ? *frame_
            : converter_.convert_frame(*frame_, target_format);
    for (int plane = 0; plane < av_pix_fmt_count_planes(target_format); ++plane) {
        const int shift = plane == 0 ? 0 : av_pix_fmt_desc_get(target_format)->log2_chroma_h;
        av_image_copy_plane(target.data[plane], target.strides[plane], source.data[plane],
                            source.linesize[plane],
                            av_image_get_linesize(target_format, source.width, plane),
                            AV_CEIL_RSHIFT(source.height, shift));
    }
    if (frame_->color_range == AVCOL_RANGE_MPEG && !keeps_stored_values) {
        expand_gray_range(target, description_);
    }
}

std::uint64_t stream_reader::estimate_frame_count() const {
    const std::int64_t duration = input_.get_context().duration;
    if (duration <= 0 || stream_->avg_frame_rate.num <= 0) {
        return 0;
    }
    return av_rescale_q(duration, microseconds, av_inv_q(stream_->avg_frame_rate));
}

bool stream_reader::receive_frame() {
    while (true) {
        const int status = avcodec_receive_frame(decoder_.get(), frame_.get());
        if (status == AVERROR(EAGAIN)) {
            send_packet();
        } else if (status == AVERROR_EOF) {
            check_end();
            return false;
        } else if (status < 0) {
            handle_error(describe_status(status));
        } else {
            check_frame();
            return true;
        }
    }
}

/// At the end, and at the demuxer's first error, it drains the decoder instead.
void stream_reader::send_packet() {
    bool has_packet = true;
    do {
        has_packet =
            input_.read_packet(*packet_) && (ignores_errors_ || input_.get_error().empty());
    } while (has_packet && (packet_->stream_index != stream_->index || packet_->size == 0));
    if (has_packet && !first_packet_timestamp_) {
        first_packet_timestamp_ = packet_->pts;
        lacks_references_ = (packet_->flags & AV_PKT_FLAG_KEY) == 0;
    } else if (has_packet && packet_->pts < *first_packet_timestamp_) {
        lacks_references_ = true;
    }
    if (has_packet) {
        decoder_->opaque = &corruption_flags_.at(packet_count_ % corruption_flags_.size());
        packet_count_ += (packet_->flags & AV_PKT_FLAG_DISCARD) == 0 ? 1 : 0;
    }
    const int status = avcodec_send_packet(decoder_.get(), has_packet ? packet_.get() : nullptr);
    if (status < 0) {
        handle_error(describe_status(status));
    }
}

/// When frame N is returned, packet N has been decoded, whichever thread had it.
void stream_reader::check_frame() {
    if (lacks_references_ && frame_count_ == 0) {
        std::ranges::fill(corruption_flags_, false);
    }
    if (corruption_flags_.at(frame_count_ % corruption_flags_.size()) ||
        frame_->decode_error_flags != 0 || (frame_->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
        handle_error("the decoder reports a corrupt frame");
    }
}

void stream_reader::check_end() {
    lacks_references_ = false;
    if (!input_.get_error().empty()) {
        handle_error(input_.get_error());
    }
    if (std::ranges::any_of(corruption_flags_,
                            [](const damage_flag& flag) { return flag.load(); })) {
        handle_error("the decoder reports a corrupt frame");
    }
}

void stream_reader::handle_error(const std::string& cause) const {
    if (ignores_errors_ || (lacks_references_ && frame_count_ == 0)) {
        return;
    }
    if (frame_count_ == 0) {
        throw_error(
            "not a video, or truncated or damaged in its first frame ({}); "
            "--ignore-errors takes what can be decoded",
            cause);
    }
    throw_error(
        "truncated or damaged after {0} frames ({1}); --frames {0} takes those, and "
        "--ignore-errors all that can be decoded",
        frame_count_, cause);
}

frame_description stream_reader::describe_frame() {
    const AVRational aspect = av_guess_sample_aspect_ratio(nullptr, stream_, frame_.get());
    return {.format = select_input_format(*frame_),
            .size = {frame_->width, frame_->height},
            .bit_depth = get_bit_depth(static_cast<AVPixelFormat>(frame_->format)),
            .pixel_aspect = aspect.num > 0 ? rational{aspect.num, aspect.den} : rational{},
            // An orientation in the bitstream holds until the next one.
            .orientation = parse_display_matrix(get_side_data(*frame_, AV_FRAME_DATA_DISPLAYMATRIX))
                               .value_or(description_.orientation)};
}

std::shared_ptr<frame_metadata> stream_reader::make_metadata() {
    auto metadata = std::make_shared<frame_metadata>();
    check_status(av_frame_copy_props(metadata->properties.get(), frame_.get()),
                 "cannot copy a frame's properties");
    metadata->duration = get_duration(*frame_);
    if (metadata->duration <= 0 && frame_rate_.num > 0) {
        metadata->duration = av_rescale_q(1, av_inv_q(frame_rate_), stream_->time_base);
    }
    metadata->duration = std::max<std::int64_t>(metadata->duration, 1);

    const std::int64_t stored = frame_->best_effort_timestamp;
    const bool has_timestamp =
        stored != AV_NOPTS_VALUE && (input_.get_context().iformat->flags & AVFMT_NOTIMESTAMPS) == 0;
    if (const frame_metadata* previous = previous_metadata_.get()) {
        metadata->timestamp = has_timestamp
                                  ? std::max(stored - timestamp_origin_, previous->timestamp + 1)
                                  : previous->timestamp + previous->duration;
    } else if (has_timestamp) {
        timestamp_origin_ = input_.get_path().empty() ? stored : 0;  // A camera has the wall clock.
        metadata->timestamp = stored - timestamp_origin_;
    }
    return metadata;
}

}  // namespace ferry::video
