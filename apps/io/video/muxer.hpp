#pragma once

#include <map>

#include "io/video/ffmpeg.hpp"
#include "io/video/module.hpp"

namespace ferry::video {

/// Interleaves packets into one file, with a bounded buffer.
class muxer {
public:
    muxer(const std::string& path, const container& target);

    [[nodiscard]] AVFormatContext& get_context() const noexcept { return *context_; }
    [[nodiscard]] std::string_view get_extension() const noexcept { return extension_; }
    /// Compares FFmpeg's name of the muxer.
    [[nodiscard]] bool is_named(std::initializer_list<std::string_view> names) const;
    /// False if the container is known not to hold the codec. Otherwise write_header() decides.
    [[nodiscard]] bool may_hold(AVCodecID codec) const;

    [[nodiscard]] AVStream& add_stream();
    /// `advice` ends the message if the muxer refuses the streams.
    void write_header(std::string_view advice);
    /// Takes the contents of `packet`, whose timestamps are in `time_base`.
    void write_packet(AVPacket& packet, const AVStream& stream, AVRational time_base);
    /// Writes the packets that wait for those of other streams.
    void flush_packets();
    void write_trailer();

private:
    struct context_deleter {
        void operator()(AVFormatContext* context) const { avformat_free_context(context); }
    };

    void check_write(int status, const log_capture& log) const;

    std::string_view extension_;
    io_context_ptr file_;
    std::unique_ptr<AVFormatContext, context_deleter> context_;
    std::map<int, std::int64_t> last_decoding_times_;
};

}  // namespace ferry::video
