#pragma once

#include <deque>

#include "io/video/stream_reader.hpp"

namespace ferry::video {

/// One instant on the input's and the output's timeline, in microseconds.
struct time_mapping {
    std::int64_t input_time = 0;
    std::int64_t output_time = 0;
};

/// Assigns each frame its output timestamp, and holds it until the encoder returns the frame.
class frame_clock {
public:
    /// `source` is null for frames without timestamps.
    frame_clock(const writer_settings& settings, const stream_reader* source, bool has_audio);

    [[nodiscard]] AVRational get_frame_rate() const noexcept { return frame_rate_; }
    [[nodiscard]] AVRational get_time_base() const noexcept { return time_base_; }

    /// Throws if the container cannot hold the timestamp, or the audio would lose synchronization.
    void add_frame(const frame_metadata* input);

    /// Replaces the frame indices in `packet` by timestamps. Returns its decoding time.
    time_mapping set_timestamps(AVPacket& packet);

    /// The end of the last frame added.
    [[nodiscard]] time_mapping get_end() const noexcept { return end_; }

private:
    struct frame_time {
        std::int64_t timestamp;  ///< In `time_base_`, as is `duration`.
        std::int64_t duration;
        std::int64_t input_time;
    };

    [[nodiscard]] std::int64_t select_grid_index(std::int64_t input_time);
    [[nodiscard]] frame_time get_frame_time(std::int64_t index) const;

    container container_;
    bool has_audio_;
    bool is_live_;
    bool is_retimed_;
    AVRational input_time_base_;
    AVRational frame_rate_;
    bool keeps_timestamps_;
    AVRational time_base_;
    std::deque<frame_time> frames_;
    std::int64_t first_index_ = 0;  ///< The frame index of frames_.front().
    std::int64_t grid_origin_ = 0;  ///< The input time of grid index 0.
    time_mapping end_;
};

}  // namespace ferry::video
