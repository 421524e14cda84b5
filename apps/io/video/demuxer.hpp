#pragma once

#include <map>
#include <vector>

#include "io/video/ffmpeg.hpp"
#include "io/video/module.hpp"

namespace ferry::video {

/// Reads the packets of one file or camera.
class demuxer {
public:
    /// FFmpeg gets this file only: a playlist or reference in it cannot open another file or a URL.
    explicit demuxer(const std::string& path);
    demuxer(int camera_index, const capture_options& options);

    [[nodiscard]] AVFormatContext& get_context() const noexcept { return *context_; }
    /// Empty for a camera.
    [[nodiscard]] const std::string& get_path() const noexcept { return path_; }
    /// True for formats such as MPEG-TS, whose clock has an arbitrary origin and may jump.
    [[nodiscard]] bool has_discontinuous_clock() const noexcept;

    /// Returns false at the end. A discontinuous clock is made continuous, from zero.
    [[nodiscard]] bool read_packet(AVPacket& packet);

    /// The first truncation or corruption that read_packet() has met, or an empty string.
    [[nodiscard]] const std::string& get_error() const noexcept { return error_; }

private:
    /// The position of one stream on a discontinuous clock.
    struct stream_clock {
        std::size_t segment_index = 0;
        std::int64_t last_time = AV_NOPTS_VALUE;
    };

    /// Takes ownership of `options`.
    void open_input(const std::string& url, const AVInputFormat* format, AVDictionary* options,
                    std::string_view failure);
    [[nodiscard]] std::string find_truncation(std::int64_t position) const;
    void remove_discontinuity(AVPacket& packet);

    std::string path_;
    io_context_ptr file_;
    std::unique_ptr<AVFormatContext, ffmpeg_deleter<avformat_close_input>> context_;
    std::string error_;
    /// Probing reads ahead, so this error is reported only after the last packet.
    std::string probe_error_;
    std::int64_t last_packet_end_ = 0;
    // Times are in microseconds.
    std::vector<std::int64_t> segment_offsets_;
    std::map<int, stream_clock> clocks_;
    std::int64_t end_time_ = 0;
};

/// The main video stream, which is never cover art. Throws if there is none.
[[nodiscard]] AVStream& find_video_stream(const AVFormatContext& context);

/// True for cover art and for chapter thumbnails.
[[nodiscard]] bool is_still_picture(const AVStream& stream);

}  // namespace ferry::video
