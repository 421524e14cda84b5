#include "io/video/frame_clock.hpp"

#include <cstdlib>

namespace ferry::video {
namespace {

AVRational select_frame_rate(std::optional<double> requested, const stream_reader* source) {
    constexpr AVRational default_rate{30, 1};
    if (!requested) {
        return source != nullptr && source->get_frame_rate().num > 0 ? source->get_frame_rate()
                                                                     : default_rate;
    }
    // 29.97 and its kin abbreviate multiples of 1000/1001.
    for (const int nominal : {24, 30, 48, 60, 120}) {
        if (const AVRational exact{nominal * 1000, 1001};
            std::abs(av_q2d(exact) - *requested) < 5e-4) {
            return exact;
        }
    }
    const AVRational rate = av_d2q(*requested, 1'000'000);
    if (rate.num <= 0 || rate.den <= 0) {
        throw_error("--fps {} is out of range", *requested);
    }
    return rate;
}

[[noreturn]] void throw_audio_drift() {
    throw_error(
        "--fps changes the speed of the video, which the copied audio cannot follow; "
        "add --drop audio");
}

}  // namespace

frame_clock::frame_clock(const writer_settings& settings, const stream_reader* source,
                         bool has_audio)
    : container_{settings.container},
      has_audio_{has_audio},
      is_live_{source != nullptr && source->get_demuxer().get_path().empty()},
      is_retimed_{source == nullptr || settings.encoding.rate},
      input_time_base_{source != nullptr ? source->get_stream().time_base : microseconds},
      frame_rate_{select_frame_rate(settings.encoding.rate, source)},
      keeps_timestamps_{!is_retimed_ && container_.timing == frame_timing::variable},
      time_base_{keeps_timestamps_ ? input_time_base_ : av_inv_q(frame_rate_)} {
    if (source != nullptr && has_audio && is_retimed_) {
        const auto matches = [&](AVRational rate) {
            return std::abs(av_q2d(rate) / av_q2d(frame_rate_) - 1) < 0.01;
        };
        if (!matches(source->get_frame_rate()) && !matches(source->get_stream().avg_frame_rate)) {
            throw_audio_drift();
        }
    }
}

void frame_clock::add_frame(const frame_metadata* input) {
    const auto to_microseconds = [&](std::int64_t time) {
        return av_rescale_q(time, input_time_base_, microseconds);
    };
    const std::int64_t input_time = input != nullptr ? to_microseconds(input->timestamp) : 0;
    const frame_time frame = keeps_timestamps_ && input != nullptr
                                 ? frame_time{input->timestamp, input->duration, input_time}
                                 : frame_time{select_grid_index(input_time), 1, input_time};
    if (!frames_.empty()) {
        frames_.back().duration = frame.timestamp - frames_.back().timestamp;
    }
    frames_.push_back(frame);
    end_ = {input != nullptr ? to_microseconds(input->timestamp + input->duration) : 0,
            av_rescale_q(frame.timestamp + frame.duration, time_base_, microseconds)};
}

std::int64_t frame_clock::select_grid_index(std::int64_t input_time) {
    if (frames_.empty()) {
        // A delay of the video against the audio is kept.
        const std::int64_t index =
            has_audio_
                ? std::max<std::int64_t>(av_rescale_q(input_time, microseconds, time_base_), 0)
                : 0;
        grid_origin_ = input_time - av_rescale_q(index, time_base_, microseconds);
        return index;
    }
    const std::int64_t next = frames_.back().timestamp + 1;
    const std::int64_t nearest = av_rescale_q(input_time - grid_origin_, microseconds, time_base_);
    if (is_retimed_) {
        constexpr std::int64_t max_drift = AV_TIME_BASE / 10;
        if (has_audio_ &&
            av_rescale_q(std::abs(nearest - next), time_base_, microseconds) > max_drift) {
            throw_audio_drift();
        }
        return next;
    }
    if (nearest > next && container_.timing == frame_timing::constant_grid) {
        return nearest;
    }
    // A recording cannot be repeated, so a camera's jitter is no error.
    if (nearest != next && !is_live_) {
        throw_error(
            "{} cannot hold the variable frame rate, from frame {} on; use .mkv or .mp4, or make "
            "it constant with --fps {:g}",
            container_.extension, first_index_ + std::ssize(frames_), av_q2d(frame_rate_));
    }
    return next;
}

/// Extrapolates for the negative decoding indices that reordering gives the first packets.
frame_clock::frame_time frame_clock::get_frame_time(std::int64_t index) const {
    const std::int64_t nearest =
        std::clamp<std::int64_t>(index - first_index_, 0, std::ssize(frames_) - 1);
    frame_time frame = frames_[nearest];
    const std::int64_t period =
        std::max<std::int64_t>(av_rescale_q(1, av_inv_q(frame_rate_), time_base_), 1);
    frame.timestamp += (index - first_index_ - nearest) * period;
    return frame;
}

time_mapping frame_clock::set_timestamps(AVPacket& packet) {
    const std::int64_t decoding_index = packet.dts == AV_NOPTS_VALUE ? packet.pts : packet.dts;
    const frame_time presented = get_frame_time(packet.pts);
    const frame_time decoded = get_frame_time(decoding_index);
    const std::int64_t output_time =
        get_frame_time(std::max(decoding_index, first_index_)).timestamp;
    packet.pts = presented.timestamp;
    packet.duration = presented.duration;
    packet.dts = decoded.timestamp;
    // No later packet refers to a frame before this decoding index.
    for (; first_index_ < decoding_index && frames_.size() > 1; ++first_index_) {
        frames_.pop_front();
    }
    return {decoded.input_time, av_rescale_q(output_time, time_base_, microseconds)};
}

}  // namespace ferry::video
