#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <format>
#include <initializer_list>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

// Ownership and error handling for FFmpeg's C interface, and the calls that differ by version.

namespace ferry::video {

template <auto Free>
struct ffmpeg_deleter {
    void operator()(auto* object) const { Free(&object); }
};

using frame_ptr = std::unique_ptr<AVFrame, ffmpeg_deleter<av_frame_free>>;
using packet_ptr = std::unique_ptr<AVPacket, ffmpeg_deleter<av_packet_free>>;
using codec_context_ptr = std::unique_ptr<AVCodecContext, ffmpeg_deleter<avcodec_free_context>>;
using io_context_ptr = std::unique_ptr<AVIOContext, ffmpeg_deleter<avio_closep>>;

inline constexpr AVRational microseconds{1, AV_TIME_BASE};

template <class... Arguments>
[[noreturn]] void throw_error(std::format_string<Arguments...> text, Arguments&&... arguments) {
    throw std::runtime_error{std::format(text, std::forward<Arguments>(arguments)...)};
}

template <class Object>
Object* require_allocated(Object* object) {
    if (object == nullptr) {
        throw std::bad_alloc{};
    }
    return object;
}

template <class Value>
[[nodiscard]] bool is_one_of(const Value& value,
                             std::initializer_list<std::type_identity_t<Value>> candidates) {
    return std::ranges::find(candidates, value) != candidates.end();
}

[[nodiscard]] frame_ptr allocate_frame();
[[nodiscard]] packet_ptr allocate_packet();

/// Opens a local file, even if `path` has the form of a URL. `flags` is AVIO_FLAG_READ or _WRITE.
[[nodiscard]] io_context_ptr open_local_file(const std::string& path, int flags);

/// If a decoder's `opaque` points to one when a packet is sent, it is set if the decoder conceals
/// damage in that packet. With frame threads, FFmpeg 5.1 does not mark the frame itself reliably.
using damage_flag = std::atomic<bool>;

/// From now on FFmpeg prints nothing.
void install_log_callback();

/// Records the first error that FFmpeg logs on this thread during the object's lifetime.
class log_capture {
public:
    /// If `sender` is not null, the messages of other contexts are ignored.
    explicit log_capture(const void* sender = nullptr);
    log_capture(const log_capture&) = delete;
    log_capture& operator=(const log_capture&) = delete;
    ~log_capture();

    void record_message(const void* sender, std::string_view text);
    [[nodiscard]] const std::string& get_message() const noexcept { return message_; }
    /// Returns the recorded message, or else the description of `status`.
    [[nodiscard]] std::string describe_failure(int status) const;

private:
    const void* sender_;
    log_capture* outer_;
    std::string message_;
};

[[nodiscard]] std::string describe_status(int status);

/// Throws "action: cause" if `status` is negative.
void check_status(int status, std::string_view action);

[[nodiscard]] inline std::span<AVStream*> get_streams(const AVFormatContext& context) {
    return {context.streams, context.nb_streams};
}

/// Returns an empty span if the stream has no side data of that type.
[[nodiscard]] std::span<const std::uint8_t> get_side_data(const AVStream& stream,
                                                          AVPacketSideDataType type);
/// Returns an empty span if the frame has no side data of that type.
[[nodiscard]] std::span<const std::uint8_t> get_side_data(const AVFrame& frame,
                                                          AVFrameSideDataType type);
/// Does nothing if `bytes` is empty.
void add_side_data(AVStream& stream, AVPacketSideDataType type,
                   std::span<const std::uint8_t> bytes);

[[nodiscard]] std::int64_t get_duration(const AVFrame& frame);
[[nodiscard]] AVFieldOrder get_field_order(const AVFrame& frame);
void set_field_order(AVFrame& frame, AVFieldOrder order);

/// The list ends in AV_PIX_FMT_NONE. It is null for an encoder that stores any format unchanged.
[[nodiscard]] const AVPixelFormat* get_pixel_formats(const AVCodec& encoder);

}  // namespace ferry::video
