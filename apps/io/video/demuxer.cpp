#include "io/video/demuxer.hpp"

#include <cmath>

extern "C" {
#include <libavdevice/avdevice.h>
}

namespace ferry::video {
namespace {

/// A V4L2 driver substitutes the nearest mode that it has, without an error.
void require_capture_mode(const AVStream& stream, const capture_options& options) {
    const cv::Size size{stream.codecpar->width, stream.codecpar->height};
    const double rate = av_q2d(stream.avg_frame_rate);
    constexpr double rate_tolerance = 0.01;
    if (options.size.value_or(size) != size ||
        (options.rate && std::abs(rate / *options.rate - 1) > rate_tolerance)) {
        throw_error(
            "the camera lacks that size or rate in this --capture-format; its nearest mode is "
            "{}x{} at {:g} frames per second",
            size.width, size.height, rate);
    }
}

}  // namespace

demuxer::demuxer(const std::string& path)
    : path_{path}, file_{open_local_file(path, AVIO_FLAG_READ)} {
    AVDictionary* options = nullptr;
    av_dict_set(&options, "protocol_whitelist", "none", 0);
    // Since the file is open, the name only supplies an extension for format detection.
    open_input("input" + path.substr(std::min(path.rfind('.'), path.size())), nullptr, options,
               "not a video that can be decoded");
}

demuxer::demuxer(int camera_index, const capture_options& options) {
    avdevice_register_all();
    const AVInputFormat* format = av_find_input_format("video4linux2");
    if (format == nullptr) {
        throw_error("this FFmpeg has no Video4Linux2 input");
    }
    AVDictionary* settings = nullptr;
    if (options.size) {
        av_dict_set(&settings, "video_size",
                    std::format("{}x{}", options.size->width, options.size->height).c_str(), 0);
    }
    if (options.rate) {
        av_dict_set(&settings, "framerate", std::format("{}", *options.rate).c_str(), 0);
    }
    if (!options.format.empty()) {
        av_dict_set(&settings, "input_format", options.format.c_str(), 0);
    }
    open_input(std::format("/dev/video{}", camera_index), format, settings,
               "cannot open the camera");
    require_capture_mode(find_video_stream(*context_), options);
}

void demuxer::open_input(const std::string& url, const AVInputFormat* format, AVDictionary* options,
                         std::string_view failure) {
    AVFormatContext* context = require_allocated(avformat_alloc_context());
    context->pb = file_.get();
    const log_capture open_log;
    const int status = avformat_open_input(&context, url.c_str(), format, &options);
    av_dict_free(&options);
    if (status < 0) {
        throw_error("{}: {}", failure, open_log.describe_failure(status));
    }
    context_.reset(context);
    const log_capture probe_log{context};
    check_status(avformat_find_stream_info(context, nullptr), failure);
    probe_error_ = probe_log.get_message();
    segment_offsets_ = {context->start_time == AV_NOPTS_VALUE ? 0 : -context->start_time};
}

bool demuxer::has_discontinuous_clock() const noexcept {
    return (context_->iformat->flags & AVFMT_TS_DISCONT) != 0;
}

bool demuxer::read_packet(AVPacket& packet) {
    av_packet_unref(&packet);
    // Some demuxers, such as Matroska's, report damage only in the log.
    const log_capture log{context_.get()};
    const int status = av_read_frame(context_.get(), &packet);
    std::string error = log.get_message();
    if (status == AVERROR_EOF && error.empty()) {
        error = probe_error_.empty() ? find_truncation(last_packet_end_) : probe_error_;
    } else if (status < 0) {
        error = log.describe_failure(status);
    } else if (has_discontinuous_clock()) {
        // Every splice sets AV_PKT_FLAG_CORRUPT here, so only the decoder can detect damage.
        remove_discontinuity(packet);
    } else if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0) {
        error = "a packet is incomplete";
    }
    if (status >= 0) {
        last_packet_end_ = packet.pos + packet.size;
    }
    if (error_.empty()) {
        error_ = error;
    }
    return status >= 0;
}

/// Returns a description of the truncation, or an empty string if the file is complete. It covers
/// the demuxers that report only an end of file: MP4's between samples, and Y4M's.
std::string demuxer::find_truncation(std::int64_t position) const {
    const std::int64_t file_size = file_ ? avio_size(file_.get()) : 0;
    const std::string_view name = context_->iformat->name;
    if (name == "yuv4mpegpipe" && position < file_size) {
        return "the last frame is incomplete";
    }
    const auto exceeds_file = [&](AVStream* stream) {
        const AVIndexEntry* last =
            avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
        return last != nullptr && last->pos + last->size > file_size;
    };
    return name.starts_with("mov") && std::ranges::any_of(get_streams(*context_), exceeds_file)
               ? "the index lists samples beyond the end of the file"
               : "";
}

void demuxer::remove_discontinuity(AVPacket& packet) {
    constexpr std::int64_t max_forward_jump = 10 * std::int64_t{AV_TIME_BASE};
    constexpr std::int64_t max_backward_jump = AV_TIME_BASE / 50;
    const AVStream& stream = *context_->streams[packet.stream_index];
    stream_clock& clock = clocks_[packet.stream_index];
    const bool is_audio_or_video =
        is_one_of(stream.codecpar->codec_type, {AVMEDIA_TYPE_VIDEO, AVMEDIA_TYPE_AUDIO});
    if (!is_audio_or_video || clock.last_time == AV_NOPTS_VALUE) {
        clock.segment_index = segment_offsets_.size() - 1;
    }
    if (is_audio_or_video && packet.dts != AV_NOPTS_VALUE) {
        const std::int64_t stored_time = av_rescale_q(packet.dts, stream.time_base, microseconds);
        const std::int64_t time = stored_time + segment_offsets_[clock.segment_index];
        // The first stream to reach a jump sets the offset, and the others share it.
        if (clock.last_time != AV_NOPTS_VALUE &&
            (time < clock.last_time - max_backward_jump || time > end_time_ + max_forward_jump) &&
            ++clock.segment_index == segment_offsets_.size()) {
            segment_offsets_.push_back(end_time_ - stored_time);
        }
        clock.last_time = stored_time + segment_offsets_[clock.segment_index];
        end_time_ =
            std::max(end_time_, clock.last_time +
                                    av_rescale_q(packet.duration, stream.time_base, microseconds));
    }
    const std::int64_t offset =
        av_rescale_q(segment_offsets_[clock.segment_index], microseconds, stream.time_base);
    for (std::int64_t* timestamp : {&packet.pts, &packet.dts}) {
        *timestamp += *timestamp == AV_NOPTS_VALUE ? 0 : offset;
    }
}

AVStream& find_video_stream(const AVFormatContext& context) {
    AVStream* best = nullptr;
    const auto get_rank = [](const AVStream& stream) {
        return std::pair{(stream.disposition & AV_DISPOSITION_DEFAULT) != 0,
                         std::int64_t{stream.codecpar->width} * stream.codecpar->height};
    };
    for (AVStream* stream : get_streams(context)) {
        if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !is_still_picture(*stream) &&
            (best == nullptr || get_rank(*stream) > get_rank(*best))) {
            best = stream;
        }
    }
    if (best == nullptr) {
        throw_error("not a video: the file has no video stream");
    }
    return *best;
}

bool is_still_picture(const AVStream& stream) {
    return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
}

}  // namespace ferry::video
