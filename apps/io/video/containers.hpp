#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace ferry::video {

/// The timestamps that a container can store.
enum class frame_timing : std::uint8_t {
    variable,       ///< Any.
    constant_grid,  ///< Multiples of one period, with gaps.
    constant,       ///< Consecutive multiples of one period.
};

struct container {
    std::string_view extension;
    const char* muxer;    ///< FFmpeg's name.
    const char* encoder;  ///< The default.
    frame_timing timing = frame_timing::variable;
};

/// The extensions that make a file a video.
inline constexpr auto containers = std::to_array<container>({
    {".264", "h264", "libx264", frame_timing::constant},
    {".265", "hevc", "libx265", frame_timing::constant},
    {".3g2", "3g2", "libx264"},
    {".3gp", "3gp", "libx264"},
    {".asf", "asf", "wmv2"},
    {".avi", "avi", "ffv1", frame_timing::constant_grid},
    {".divx", "avi", "mpeg4", frame_timing::constant_grid},
    {".dv", "dv", "dvvideo", frame_timing::constant},
    {".f4v", "f4v", "libx264"},
    {".flv", "flv", "libx264"},
    {".h264", "h264", "libx264", frame_timing::constant},
    {".h265", "hevc", "libx265", frame_timing::constant},
    {".hevc", "hevc", "libx265", frame_timing::constant},
    {".ivf", "ivf", "libvpx-vp9"},
    {".m2t", "mpegts", "libx264"},
    {".m2ts", "mpegts", "libx264"},
    {".m2v", "mpeg2video", "mpeg2video", frame_timing::constant},
    {".m4v", "mp4", "libx264"},
    {".mjpeg", "mjpeg", "mjpeg", frame_timing::constant},
    {".mjpg", "mjpeg", "mjpeg", frame_timing::constant},
    {".mkv", "matroska", "ffv1"},
    {".mov", "mov", "libx264"},
    {".mp4", "mp4", "libx264"},
    {".mpeg", "vob", "mpeg2video", frame_timing::constant},
    {".mpg", "vob", "mpeg2video", frame_timing::constant},
    {".mts", "mpegts", "libx264"},
    {".mxf", "mxf", "mpeg2video", frame_timing::constant},
    {".nut", "nut", "ffv1"},
    {".ogv", "ogv", "libtheora", frame_timing::constant_grid},
    {".qt", "mov", "libx264"},
    {".ts", "mpegts", "libx264"},
    {".vob", "vob", "mpeg2video", frame_timing::constant},
    {".webm", "webm", "libvpx-vp9"},
    {".wmv", "asf", "wmv2"},
    {".y4m", "yuv4mpegpipe", "wrapped_avframe", frame_timing::constant},
});

/// `extension` is in lower case, with its dot. Returns null if it is not a video's.
[[nodiscard]] inline const container* find_container(std::string_view extension) {
    const auto* const entry = std::ranges::find(containers, extension, &container::extension);
    return entry == containers.end() ? nullptr : entry;
}

}  // namespace ferry::video
