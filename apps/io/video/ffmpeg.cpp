#include "io/video/ffmpeg.hpp"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <utility>

#define FERRY_HAS_FFMPEG_6_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))
#define FERRY_HAS_FFMPEG_7_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100))

namespace ferry::video {
namespace {

thread_local log_capture* innermost_capture = nullptr;

/// Sets the flag that a decoder's `opaque` points to, for the damage that it only logs.
void flag_concealed_damage(void* sender, std::string_view pattern) {
    const bool reports_damage = pattern.starts_with("concealing ") ||
                                pattern.starts_with("error while decoding MB") ||
                                pattern.contains("CRC mismatch");
    if (reports_damage && sender != nullptr &&
        *static_cast<const AVClass**>(sender) == avcodec_get_class()) {
        if (void* flag = static_cast<AVCodecContext*>(sender)->opaque) {
            *static_cast<damage_flag*>(flag) = true;
        }
    }
}

void handle_log_message(void* sender, int level, const char* pattern, std::va_list arguments) {
    flag_concealed_damage(sender, pattern);
    if (level <= AV_LOG_ERROR && innermost_capture != nullptr) {
        std::array<char, 256> text{};
        std::vsnprintf(text.data(), text.size(), pattern, arguments);
        innermost_capture->record_message(sender, text.data());
    }
}

}  // namespace

frame_ptr allocate_frame() {
    return frame_ptr{require_allocated(av_frame_alloc())};
}

packet_ptr allocate_packet() {
    return packet_ptr{require_allocated(av_packet_alloc())};
}

io_context_ptr open_local_file(const std::string& path, int flags) {
    AVIOContext* file = nullptr;
    check_status(avio_open(&file, ("file:" + path).c_str(), flags), "cannot open the file");
    return io_context_ptr{file};
}

void install_log_callback() {
    av_log_set_callback(handle_log_message);
}

log_capture::log_capture(const void* sender)
    : sender_{sender}, outer_{std::exchange(innermost_capture, this)} {}

log_capture::~log_capture() {
    innermost_capture = outer_;
}

void log_capture::record_message(const void* sender, std::string_view text) {
    if (message_.empty() && (sender_ == nullptr || sender == sender_)) {
        text = text.substr(0, text.find('\n'));
        message_ = text.substr(0, text.find_last_not_of(". !") + 1);
    }
}

std::string log_capture::describe_failure(int status) const {
    return message_.empty() ? describe_status(status) : message_;
}

std::string describe_status(int status) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
    av_strerror(status, text.data(), text.size());
    return text.data();
}

void check_status(int status, std::string_view action) {
    if (status < 0) {
        throw_error("{}: {}", action, describe_status(status));
    }
}

std::span<const std::uint8_t> get_side_data(const AVStream& stream, AVPacketSideDataType type) {
#if FERRY_HAS_FFMPEG_6_1
    const std::span entries(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data);
#else
    const std::span entries(stream.side_data, stream.nb_side_data);
#endif
    const auto entry = std::ranges::find(entries, type, &AVPacketSideData::type);
    return entry == entries.end() ? std::span<std::uint8_t>{} : std::span{entry->data, entry->size};
}

std::span<const std::uint8_t> get_side_data(const AVFrame& frame, AVFrameSideDataType type) {
    const AVFrameSideData* entry = av_frame_get_side_data(&frame, type);
    return entry == nullptr ? std::span<std::uint8_t>{} : std::span{entry->data, entry->size};
}

void add_side_data(AVStream& stream, AVPacketSideDataType type,
                   std::span<const std::uint8_t> bytes) {
    if (bytes.empty()) {
        return;
    }
#if FERRY_HAS_FFMPEG_6_1
    AVCodecParameters& parameters = *stream.codecpar;
    std::uint8_t* target = require_allocated(av_packet_side_data_new(&parameters.coded_side_data,
                                                                     &parameters.nb_coded_side_data,
                                                                     type, bytes.size(), 0))
                               ->data;
#else
    std::uint8_t* target = require_allocated(av_stream_new_side_data(&stream, type, bytes.size()));
#endif
    std::ranges::copy(bytes, target);
}

std::int64_t get_duration(const AVFrame& frame) {
#if LIBAVUTIL_VERSION_MAJOR >= 58
    return frame.duration;
#else
    return frame.pkt_duration;
#endif
}

AVFieldOrder get_field_order(const AVFrame& frame) {
#if FERRY_HAS_FFMPEG_6_1
    const bool is_interlaced = (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
    const bool is_top_first = (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
#else
    const bool is_interlaced = frame.interlaced_frame != 0;
    const bool is_top_first = frame.top_field_first != 0;
#endif
    if (!is_interlaced) {
        return AV_FIELD_PROGRESSIVE;
    }
    return is_top_first ? AV_FIELD_TT : AV_FIELD_BB;
}

void set_field_order(AVFrame& frame, AVFieldOrder order) {
#if FERRY_HAS_FFMPEG_6_1
    frame.flags |= (order != AV_FIELD_PROGRESSIVE ? AV_FRAME_FLAG_INTERLACED : 0) |
                   (order == AV_FIELD_TT ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#else
    frame.interlaced_frame = order != AV_FIELD_PROGRESSIVE;
    frame.top_field_first = order == AV_FIELD_TT;
#endif
}

const AVPixelFormat* get_pixel_formats(const AVCodec& encoder) {
#if FERRY_HAS_FFMPEG_7_1
    const void* formats = nullptr;
    avcodec_get_supported_config(nullptr, &encoder, AV_CODEC_CONFIG_PIX_FORMAT, 0, &formats,
                                 nullptr);
    return static_cast<const AVPixelFormat*>(formats);
#else
    return encoder.pix_fmts;
#endif
}

}  // namespace ferry::video
