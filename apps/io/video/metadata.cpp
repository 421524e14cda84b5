#include "io/video/metadata.hpp"

#include <cmath>

#include "io/video/stream_reader.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

namespace ferry::video {
namespace {

/// True for a tag that describes the input's encoding and would be wrong in the output.
bool is_encoding_tag(const char* key) {
    constexpr std::array prefixes{"BPS",        "DURATION",    "NUMBER_OF_",    "_STATISTICS_",
                                  "alpha_mode", "major_brand", "minor_version", "compatible_brands",
                                  "encoder",    "rotate",      "stereo_mode",   "vendor_id"};
    return std::ranges::any_of(
        prefixes, [&](const char* prefix) { return av_stristart(key, prefix, nullptr) != 0; });
}

void visit_tags(const AVDictionary* tags, const auto& visit) {
    const AVDictionaryEntry* entry = nullptr;
    while ((entry = av_dict_get(tags, "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr) {
        visit(*entry);
    }
}

void copy_tags(const AVDictionary* input, AVDictionary*& output) {
    visit_tags(input, [&](const AVDictionaryEntry& entry) {
        if (!is_encoding_tag(entry.key)) {
            av_dict_set(&output, entry.key, entry.value, 0);
        }
    });
}

/// True if MP4 and QuickTime both have an atom for every key.
bool has_standard_keys(const AVDictionary* tags) {
    bool is_standard = true;
    visit_tags(tags, [&](const AVDictionaryEntry& entry) {
        is_standard &= av_match_name(entry.key,
                                     "title,artist,album,date,comment,genre,copyright,location,"
                                     "location-eng,creation_time,timecode") != 0;
    });
    return is_standard;
}

/// Matroska stores cover art as an attached file with a name and a media type.
void set_attached_picture(const AVStream& input, AVStream& output) {
    const AVPacket& cover_art = input.attached_pic;
    AVCodecParameters& parameters = *output.codecpar;
    parameters.codec_type = AVMEDIA_TYPE_ATTACHMENT;
    parameters.codec_id = input.codecpar->codec_id;
    parameters.extradata = static_cast<std::uint8_t*>(
        require_allocated(av_mallocz(cover_art.size + AV_INPUT_BUFFER_PADDING_SIZE)));
    parameters.extradata_size = cover_art.size;
    std::copy_n(cover_art.data, cover_art.size, parameters.extradata);
    const std::string extension =
        parameters.codec_id == AV_CODEC_ID_MJPEG ? "jpg" : avcodec_get_name(parameters.codec_id);
    av_dict_set(&output.metadata, "filename", ("cover." + extension).c_str(),
                AV_DICT_DONT_OVERWRITE);
}

}  // namespace

void copy_container_tags(const AVFormatContext& input, muxer& output) {
    AVFormatContext& context = output.get_context();
    copy_tags(input.metadata, context.metadata);
    // Arbitrary keys need QuickTime's key table, which has no entry for cover art.
    if (output.is_named({"mp4", "mov"}) && !has_standard_keys(context.metadata) &&
        std::ranges::none_of(get_streams(context),
                             [](const AVStream* stream) { return is_still_picture(*stream); })) {
        av_opt_set(context.priv_data, "movflags", "+use_metadata_tags", 0);
    }
}

void copy_stream_tags(const AVStream& input, AVStream& output, bool drops_tags) {
    output.disposition = input.disposition;
    if (!drops_tags) {
        copy_tags(input.metadata, output.metadata);
    } else if (const auto* language = av_dict_get(input.metadata, "language", nullptr, 0)) {
        av_dict_set(&output.metadata, language->key, language->value, 0);
    }
}

void copy_video_side_data(const AVStream& input, const writer_settings& settings,
                          AVStream& output) {
    // The value is in the container or in the bitstream.
    const auto copy = [&](AVPacketSideDataType stream_type, AVFrameSideDataType frame_type) {
        const auto bytes = get_side_data(input, stream_type);
        add_side_data(output, stream_type,
                      bytes.empty()
                          ? get_side_data(*settings.first_frame.metadata->properties, frame_type)
                          : bytes);
    };
    if (!settings.encoding.drop.color_tags) {
        copy(AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
        copy(AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
        copy(AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE);
    }
    if (!settings.result.is_warped) {
        copy(AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D);
        copy(AV_PKT_DATA_SPHERICAL, AV_FRAME_DATA_SPHERICAL);
    }
}

AVStream* add_attachment(const AVStream& input, muxer& output) {
    const bool is_picture = is_still_picture(input);
    const bool is_mp4_cover =
        is_picture && output.is_named({"mp4"}) &&
        is_one_of(input.codecpar->codec_id, {AV_CODEC_ID_MJPEG, AV_CODEC_ID_PNG, AV_CODEC_ID_BMP});
    if (!is_mp4_cover && !output.is_named({"matroska"})) {
        throw_error("{} cannot hold the input's {}; use .mkv, or --drop attachments",
                    output.get_extension(), is_picture ? "cover art" : "attached files");
    }
    AVStream& stream = output.add_stream();
    copy_tags(input.metadata, stream.metadata);
    if (is_picture && !is_mp4_cover) {
        set_attached_picture(input, stream);
        return nullptr;
    }
    check_status(avcodec_parameters_copy(stream.codecpar, input.codecpar), "cannot copy a stream");
    stream.codecpar->codec_tag = 0;
    stream.disposition = is_mp4_cover ? AV_DISPOSITION_ATTACHED_PIC : 0;
    return is_mp4_cover ? &stream : nullptr;
}

void copy_chapters(const AVFormatContext& input, AVFormatContext& output, double time_scale,
                   std::int64_t end_time) {
    output.chapters = static_cast<AVChapter**>(
        require_allocated(av_calloc(input.nb_chapters + 1, sizeof(AVChapter*))));
    for (const AVChapter* source : std::span{input.chapters, input.nb_chapters}) {
        const auto convert = [&](std::int64_t time) -> std::int64_t {
            return std::llround(av_rescale_q(time, source->time_base, microseconds) * time_scale);
        };
        if (convert(source->start) >= end_time) {
            continue;
        }
        auto* chapter = static_cast<AVChapter*>(require_allocated(av_mallocz(sizeof(AVChapter))));
        output.chapters[output.nb_chapters++] = chapter;
        chapter->id = output.nb_chapters;
        chapter->time_base = microseconds;
        chapter->start = convert(source->start);
        chapter->end = std::min(convert(source->end), end_time);
        av_dict_copy(&chapter->metadata, source->metadata, 0);
    }
}

}  // namespace ferry::video
