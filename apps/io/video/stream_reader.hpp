#pragma once

#include "io/video/demuxer.hpp"
#include "io/video/pixel_formats.hpp"

namespace ferry::video {

struct frame_metadata {
    /// In the time base of the input stream. Timestamps increase strictly.
    std::int64_t timestamp = 0;
    std::int64_t duration = 0;
    frame_ptr properties = allocate_frame();  ///< Color tags and side data, without pixels.
};

/// Decodes the main video stream of a file or camera.
class stream_reader : public reader {
public:
    stream_reader(demuxer input, bool ignores_errors);

    [[nodiscard]] std::optional<frame_header> decode_frame() override;
    void copy_pixels(const image_planes& target, bool keeps_stored_values) override;
    [[nodiscard]] std::uint64_t estimate_frame_count() const override;

    [[nodiscard]] const demuxer& get_demuxer() const noexcept { return input_; }
    [[nodiscard]] const AVStream& get_stream() const noexcept { return *stream_; }
    /// The nominal rate, or 0 if it is unknown.
    [[nodiscard]] AVRational get_frame_rate() const noexcept { return frame_rate_; }

private:
    [[nodiscard]] bool receive_frame();
    void send_packet();
    void check_frame();
    void check_end();
    void handle_error(const std::string& cause) const;
    [[nodiscard]] frame_description describe_frame();
    [[nodiscard]] std::shared_ptr<frame_metadata> make_metadata();

    demuxer input_;
    AVStream* stream_;
    AVRational frame_rate_;
    bool ignores_errors_;
    /// A ring, indexed by packet, that is longer than any decoder's delay.
    std::array<damage_flag, 256> corruption_flags_{};
    std::uint64_t packet_count_ = 0;
    codec_context_ptr decoder_;
    packet_ptr packet_ = allocate_packet();
    frame_ptr frame_ = allocate_frame();
    pixel_converter converter_;
    frame_description description_;
    std::uint64_t frame_count_ = 0;
    std::optional<std::int64_t> first_packet_timestamp_;
    /// The stream starts inside a group of pictures, so its first packets cannot be decoded.
    bool lacks_references_ = false;
    std::int64_t timestamp_origin_ = 0;
    std::shared_ptr<const frame_metadata> previous_metadata_;
};

}  // namespace ferry::video
