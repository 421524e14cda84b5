#pragma once

#include <vector>

#include "io/video/frame_clock.hpp"
#include "io/video/muxer.hpp"

namespace ferry::video {

/// True if `drop` leaves an audio stream of `input` to be copied.
[[nodiscard]] bool has_copied_audio(const AVFormatContext& input, const drop_options& drop);

/// True if the file has, or may turn out to have, anything for a stream_copier.
[[nodiscard]] bool needs_stream_copier(const demuxer& input);

/// Copies all of a file but its main video stream.
///
/// It reads the file a second time, at the pace of the encoder. So it holds one packet, however
/// long or sparse the streams are.
class stream_copier {
public:
    /// Adds the streams to `output`. Throws, naming the --drop value, if that cannot hold one.
    stream_copier(const stream_reader& source, const writer_settings& settings, muxer& output);

    /// The --drop values that would remove the copied streams, separated by commas.
    [[nodiscard]] std::string list_drop_values() const;

    /// Call it once, after the header.
    void write_cover_art();
    /// Writes the packets up to `position`.
    void copy_until(time_mapping position);
    /// Writes the chapters and the remaining packets: all, or those before `end`.
    void finish(time_mapping end, bool is_input_complete);

private:
    void add_stream(const AVStream& source, std::string_view drop_value);
    /// Returns the decoding time of the next packet to copy, or nothing at the end.
    [[nodiscard]] std::optional<std::int64_t> peek_packet();
    [[nodiscard]] bool is_presented(const AVStream& source) const;
    void write_packet(time_mapping position);

    demuxer input_;
    muxer& output_;
    drop_options drop_;
    unsigned known_stream_count_;
    std::map<int, AVStream*> targets_;  ///< By the index of the input stream.
    std::map<int, AVStream*> cover_targets_;
    /// Output time per input time. It is set if --fps replaces the timestamps.
    std::optional<double> time_scale_;
    /// The input time at which --frames ends a video of constant rate.
    std::optional<std::int64_t> expected_end_time_;
    packet_ptr packet_ = allocate_packet();
    std::optional<std::int64_t> packet_time_;
    bool has_ended_ = false;
};

}  // namespace ferry::video
