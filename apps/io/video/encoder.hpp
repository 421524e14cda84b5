#pragma once

#include "io/video/format_selection.hpp"
#include "io/video/pixel_formats.hpp"

namespace ferry::video {

/// Encodes frames at a nominal constant rate: the timestamps of its packets are frame indices.
/// Some encoders accept no other time base, so the caller substitutes the real timestamps.
class encoder {
public:
    encoder(const writer_settings& settings, AVRational frame_rate, const AVOutputFormat& muxer);

    [[nodiscard]] const AVCodecContext& get_context() const noexcept { return *context_; }
    [[nodiscard]] format get_format() const noexcept { return format_.pipeline_format; }

    /// `properties` are those of the decoded frame, or null.
    void send_frame(const image_planes& pixels, std::shared_ptr<void> owner,
                    const AVFrame* properties);
    void send_end();
    /// Returns false if the encoder needs another frame, or has ended.
    [[nodiscard]] bool receive_packet(AVPacket& packet);

private:
    void set_frame_properties(AVFrame& frame, const AVFrame* properties) const;

    codec_context_ptr context_;
    encoder_format format_;
    pixel_converter converter_;
    std::int64_t frame_count_ = 0;
};

}  // namespace ferry::video
