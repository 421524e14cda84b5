#include "io/video/stream_copier.hpp"

#include <cmath>
#include <set>
#include <utility>

#include "io/video/metadata.hpp"

namespace ferry::video {
namespace {

struct stream_category {
    std::string_view drop_value;
    bool drop_options::* is_dropped;
};

/// Returns nothing for a stream without content of its own that FFmpeg can write: chapter and
/// timecode tracks, which are rebuilt from metadata, and tracks of an unknown format.
std::optional<stream_category> classify_stream(const AVStream& stream) {
    const AVCodecParameters& parameters = *stream.codecpar;
    if ((stream.disposition & AV_DISPOSITION_TIMED_THUMBNAILS) != 0) {
        return std::nullopt;
    }
    if (is_still_picture(stream) || parameters.codec_type == AVMEDIA_TYPE_ATTACHMENT) {
        return stream_category{"attachments", &drop_options::attachments};
    }
    if (parameters.codec_id == AV_CODEC_ID_SMPTE_KLV ||
        parameters.codec_tag == MKTAG('g', 'p', 'm', 'd')) {
        return stream_category{"data", &drop_options::data};
    }
    switch (parameters.codec_type) {
    case AVMEDIA_TYPE_AUDIO: return stream_category{"audio", &drop_options::audio};
    case AVMEDIA_TYPE_SUBTITLE: return stream_category{"subtitles", &drop_options::subtitles};
    case AVMEDIA_TYPE_VIDEO: return stream_category{"extra-video", &drop_options::extra_video};
    default: return std::nullopt;
    }
}

/// Returns the --drop value of a stream that `drop` keeps, and otherwise an empty string.
std::string_view get_drop_value(const AVStream& stream, const drop_options& drop) {
    const std::optional<stream_category> category = classify_stream(stream);
    return category && !(drop.*category->is_dropped) ? category->drop_value : "";
}

}  // namespace

bool has_copied_audio(const AVFormatContext& input, const drop_options& drop) {
    return std::ranges::any_of(get_streams(input), [&](const AVStream* stream) {
        return get_drop_value(*stream, drop) == "audio";
    });
}

bool needs_stream_copier(const demuxer& input) {
    const AVFormatContext& context = input.get_context();
    return !input.get_path().empty() && (context.nb_streams > 1 || context.nb_chapters > 0 ||
                                         (context.ctx_flags & AVFMTCTX_NOHEADER) != 0);
}

stream_copier::stream_copier(const stream_reader& source, const writer_settings& settings,
                             muxer& output)
    : input_{source.get_demuxer().get_path()},
      output_{output},
      drop_{settings.encoding.drop},
      known_stream_count_{input_.get_context().nb_streams} {
    const AVStream& video = source.get_stream();
    for (AVStream* stream : get_streams(input_.get_context())) {
        const std::string_view drop_value = get_drop_value(*stream, drop_);
        if (stream->index != video.index && !drop_value.empty()) {
            add_stream(*stream, drop_value);
        } else if (!input_.has_discontinuous_clock()) {  // That clock depends on every stream.
            stream->discard = AVDISCARD_ALL;
        }
    }
    if (input_.get_context().nb_chapters > 0 && !drop_.chapters &&
        !output.is_named({"matroska", "webm", "mp4", "mov"})) {
        throw_error("{} cannot hold the input's chapters; use .mkv or .mp4, or --drop chapters",
                    output.get_extension());
    }
    const AVRational rate =
        video.avg_frame_rate.num > 0 ? video.avg_frame_rate : source.get_frame_rate();
    if (settings.encoding.rate && !has_copied_audio(input_.get_context(), drop_)) {
        time_scale_ = av_q2d(rate) / *settings.encoding.rate;
    }
    if (settings.max_frame_count < std::uint64_t{INT32_MAX} && settings.max_frame_count &&
        av_cmp_q(rate, video.r_frame_rate) == 0) {
        expected_end_time_ =
            av_rescale_q(settings.first_frame.metadata->timestamp, video.time_base, microseconds) +
            av_rescale_q(*settings.max_frame_count, av_inv_q(rate), microseconds);
    }
}

void stream_copier::add_stream(const AVStream& source, std::string_view drop_value) {
    if (drop_value == "attachments") {
        if (AVStream* cover = add_attachment(source, output_)) {
            cover_targets_[source.index] = cover;
        }
        return;
    }
    if (drop_value == "extra-video") {
        throw_error(
            "the input has several video streams, and the steps apply to the main one "
            "only; add --drop extra-video");
    }
    const AVCodecParameters& parameters = *source.codecpar;
    const bool is_mov_data = drop_value == "data" && parameters.codec_id != AV_CODEC_ID_SMPTE_KLV;
    if (is_mov_data ? !output_.is_named({"mp4", "mov"}) : !output_.may_hold(parameters.codec_id)) {
        throw_error("{} cannot hold the input's {} ({}); use another container, or --drop {}",
                    output_.get_extension(), drop_value, avcodec_get_name(parameters.codec_id),
                    drop_value);
    }
    AVStream& target = output_.add_stream();
    check_status(avcodec_parameters_copy(target.codecpar, &parameters), "cannot copy a stream");
    if (!is_mov_data && av_codec_get_id(output_.get_context().oformat->codec_tag,
                                        parameters.codec_tag) != parameters.codec_id) {
        target.codecpar->codec_tag = 0;
    }
    target.time_base = source.time_base;
    copy_stream_tags(source, target, drop_.metadata);
    targets_[source.index] = &target;
}

std::string stream_copier::list_drop_values() const {
    std::set<std::string_view> values;
    for (const auto& [index, target] : targets_) {
        values.insert(get_drop_value(*input_.get_context().streams[index], drop_));
    }
    std::string list;
    for (const std::string_view value : values) {
        list += std::format("{}{}", list.empty() ? "" : ",", value);
    }
    return list;
}

void stream_copier::write_cover_art() {
    for (const auto& [index, target] : cover_targets_) {
        const packet_ptr cover_art{
            require_allocated(av_packet_clone(&input_.get_context().streams[index]->attached_pic))};
        cover_art->pts = cover_art->dts = 0;
        output_.write_packet(*cover_art, *target, target->time_base);
    }
}

std::optional<std::int64_t> stream_copier::peek_packet() {
    // The reader of the video stream reports any damage.
    while (!packet_time_ && !has_ended_) {
        has_ended_ = !input_.read_packet(*packet_);
        if (has_ended_) {
            break;
        }
        const AVStream& source = *input_.get_context().streams[packet_->stream_index];
        if (const std::string_view drop_value = get_drop_value(source, drop_);
            std::cmp_greater_equal(source.index, known_stream_count_) && !drop_value.empty()) {
            throw_error(
                "a stream starts in the middle of the input, and cannot be copied; add "
                "--drop {}",
                drop_value);
        }
        if (targets_.contains(source.index) && is_presented(source)) {
            const std::int64_t time = packet_->dts != AV_NOPTS_VALUE ? packet_->dts : packet_->pts;
            packet_time_ =
                time != AV_NOPTS_VALUE ? av_rescale_q(time, source.time_base, microseconds) : 0;
        }
    }
    return packet_time_;
}

/// False for a packet that an edit list excludes, unless the decoder needs it for the next one.
bool stream_copier::is_presented(const AVStream& source) const {
    if (packet_->pts == AV_NOPTS_VALUE) {
        return true;
    }
    if (packet_->pts >= 0) {
        return (packet_->flags & AV_PKT_FLAG_DISCARD) == 0;
    }
    constexpr std::int64_t max_priming_time = AV_TIME_BASE / 50;
    const bool has_edit_list = output_.is_named({"mp4", "mov"});
    return has_edit_list || av_rescale_q(packet_->pts + packet_->duration, source.time_base,
                                         microseconds) > -max_priming_time;
}

void stream_copier::write_packet(time_mapping position) {
    const AVStream& source = *input_.get_context().streams[packet_->stream_index];
    const auto to_ticks = [&](std::int64_t time) {
        return av_rescale_q(time, microseconds, source.time_base);
    };
    const std::int64_t time = *std::exchange(packet_time_, std::nullopt);
    if (expected_end_time_ > time && source.codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE) {
        packet_->duration = std::min(packet_->duration, to_ticks(*expected_end_time_ - time));
    }
    if (time_scale_) {
        const std::int64_t scaled_time =
            position.output_time + std::llround((time - position.input_time) * *time_scale_);
        packet_->pts = packet_->dts = to_ticks(std::max<std::int64_t>(scaled_time, 0));
        packet_->duration = std::llround(packet_->duration * *time_scale_);
    }
    packet_->flags &= ~AV_PKT_FLAG_DISCARD;
    output_.write_packet(*packet_, *targets_.at(source.index), source.time_base);
}

void stream_copier::copy_until(time_mapping position) {
    while (peek_packet() && *packet_time_ <= position.input_time) {
        write_packet(position);
    }
}

void stream_copier::finish(time_mapping end, bool is_input_complete) {
    constexpr std::int64_t max_interleaving_skew = 10 * std::int64_t{AV_TIME_BASE};
    // The interleaver would wait without limit for more packets of these two codecs.
    const bool needs_flush = is_one_of(output_.get_context().streams[0]->codecpar->codec_id,
                                       {AV_CODEC_ID_VP8, AV_CODEC_ID_VP9});
    while (const std::optional<std::int64_t> time = peek_packet()) {
        if (is_input_complete || *time < end.input_time) {
            write_packet(end);
        } else if (*time > end.input_time + max_interleaving_skew) {
            break;
        }
        packet_time_.reset();
        if (needs_flush && *time > end.input_time) {
            output_.flush_packets();
        }
    }
    if (!drop_.chapters) {
        copy_chapters(input_.get_context(), output_.get_context(), time_scale_.value_or(1),
                      is_input_complete ? INT64_MAX : end.output_time);
    }
}

}  // namespace ferry::video
