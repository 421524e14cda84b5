#include "io/video/muxer.hpp"

namespace ferry::video {

muxer::muxer(const std::string& path, const container& target)
    : extension_{target.extension}, file_{open_local_file(path, AVIO_FLAG_WRITE)} {
    AVFormatContext* context = nullptr;
    // The MPEG-TS muxer selects 192-byte packets by the extension of this name.
    check_status(
        avformat_alloc_output_context2(&context, nullptr, target.muxer, ("file:" + path).c_str()),
        "this FFmpeg cannot write the container");
    context_.reset(context);
    context->pb = file_.get();
    context->flush_packets = 1;  // A full disk then fails the next packet.
    context->max_interleave_delta = AV_TIME_BASE;
    if (is_named({"mpegts", "vob"})) {
        context->max_delay = 700'000;  // The decoder's buffering time, in microseconds.
    } else if (is_named({"yuv4mpegpipe"})) {
        context->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;  // For over 8 bits.
    } else if (is_named({"matroska", "webm"})) {
        // Audio priming precedes time zero, and would otherwise delay every frame.
        context->avoid_negative_ts = 0;
    } else if (is_named({"mp4", "mov"})) {
        av_opt_set(context->priv_data, "movflags", "+write_colr", 0);
    }
}

bool muxer::is_named(std::initializer_list<std::string_view> names) const {
    return is_one_of(std::string_view{context_->oformat->name}, names);
}

bool muxer::may_hold(AVCodecID codec) const {
    const AVOutputFormat& format = *context_->oformat;
    // These two muxers write an unknown codec as data that no demuxer identifies.
    if (is_named({"mpegts"})) {
        return is_one_of(codec,
                         {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG1VIDEO,
                          AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4, AV_CODEC_ID_AAC,
                          AV_CODEC_ID_AAC_LATM, AV_CODEC_ID_AC3, AV_CODEC_ID_EAC3, AV_CODEC_ID_DTS,
                          AV_CODEC_ID_TRUEHD, AV_CODEC_ID_MP2, AV_CODEC_ID_MP3, AV_CODEC_ID_OPUS,
                          AV_CODEC_ID_S302M, AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_DVB_TELETEXT,
                          AV_CODEC_ID_SMPTE_KLV}) ||
               (extension_ == ".m2ts" &&
                is_one_of(codec, {AV_CODEC_ID_PCM_BLURAY, AV_CODEC_ID_HDMV_PGS_SUBTITLE}));
    }
    if (is_named({"vob"})) {
        return is_one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO,
                                 AV_CODEC_ID_MPEG4, AV_CODEC_ID_AC3, AV_CODEC_ID_DTS,
                                 AV_CODEC_ID_MP2, AV_CODEC_ID_MP3, AV_CODEC_ID_PCM_DVD,
                                 AV_CODEC_ID_PCM_S16BE, AV_CODEC_ID_DVD_SUBTITLE});
    }
    if (format.audio_codec == AV_CODEC_ID_NONE && avcodec_get_type(codec) != AVMEDIA_TYPE_VIDEO) {
        return false;
    }
    return avformat_query_codec(&format, codec, FF_COMPLIANCE_UNOFFICIAL) != 0;
}

AVStream& muxer::add_stream() {
    return *require_allocated(avformat_new_stream(context_.get(), nullptr));
}

void muxer::write_header(std::string_view advice) {
    const log_capture log;
    const int status = avformat_write_header(context_.get(), nullptr);
    check_status(file_->error, "cannot write");
    if (status < 0) {
        throw_error("{} cannot hold these streams ({}); {}", extension_,
                    log.describe_failure(status), advice);
    }
}

void muxer::write_packet(AVPacket& packet, const AVStream& stream, AVRational time_base) {
    packet.stream_index = stream.index;
    packet.pos = -1;
    av_packet_rescale_ts(&packet, time_base, stream.time_base);
#if LIBAVFORMAT_VERSION_MAJOR < 60
    // Demuxers subtract Opus's codec delay, which this version writes but does not add.
    if (stream.codecpar->codec_id == AV_CODEC_ID_OPUS && is_named({"matroska", "webm"}) &&
        packet.pts != AV_NOPTS_VALUE) {
        packet.pts += av_rescale_q(stream.codecpar->initial_padding, {1, 48'000}, stream.time_base);
        packet.dts = packet.pts;
    }
#endif
    // Rounding and splices can repeat a timestamp, which most muxers refuse.
    if (packet.dts != AV_NOPTS_VALUE) {
        const auto [last, is_first] = last_decoding_times_.try_emplace(stream.index, packet.dts);
        const int min_step = (context_->oformat->flags & AVFMT_TS_NONSTRICT) != 0 ? 0 : 1;
        if (!is_first) {
            packet.dts = last->second = std::max(packet.dts, last->second + min_step);
        }
        packet.pts = std::max(packet.pts, packet.dts);
    }
    const log_capture log;
    check_write(av_interleaved_write_frame(context_.get(), &packet), log);
}

void muxer::flush_packets() {
    const log_capture log;
    check_write(av_interleaved_write_frame(context_.get(), nullptr), log);
}

void muxer::write_trailer() {
    const log_capture log;
    check_write(av_write_trailer(context_.get()), log);
    context_->pb = nullptr;
    check_status(avio_close(file_.release()), "cannot write");
}

void muxer::check_write(int status, const log_capture& log) const {
    check_status(file_->error, "cannot write");
    if (status < 0) {
        throw_error("cannot write: {}", log.describe_failure(status));
    }
}

}  // namespace ferry::video
