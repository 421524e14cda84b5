#pragma once

#include "io/video/muxer.hpp"

// Tags, side data, attachments and chapters, from an input to an output.

namespace ferry::video {

/// Copies the container's tags. Call it after all streams have been added.
void copy_container_tags(const AVFormatContext& input, muxer& output);

/// Copies the disposition and the tags. With `drops_tags` only the language remains of those.
void copy_stream_tags(const AVStream& input, AVStream& output, bool drops_tags);

/// Copies the HDR metadata and ICC profile, and any 3D or spherical layout that still holds.
void copy_video_side_data(const AVStream& input, const writer_settings& settings, AVStream& output);

/// Adds cover art or an attached file. Returns the stream that needs `input.attached_pic` as its
/// packet after the header, or null. Throws if the container cannot hold it.
AVStream* add_attachment(const AVStream& input, muxer& output);

/// Adds the chapters, with times multiplied by `time_scale` and cut at `end_time` microseconds.
void copy_chapters(const AVFormatContext& input, AVFormatContext& output, double time_scale,
                   std::int64_t end_time);

}  // namespace ferry::video
