#include "run/sequence_options.hpp"

#include <array>
#include <cmath>
#include <ranges>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/program_options/value_semantic.hpp>

#include "common/size.hpp"
#include "run/option_error.hpp"
#include "run/option_values.hpp"

namespace ferry::apps {
namespace {

std::uint64_t parse_frame_count(const std::string& text) {
    const double count = parse_positive(text);
    if (count != std::floor(count) || count > 1e18) {
        throw error{"'" + text + "' is not a count of frames"};
    }
    return static_cast<std::uint64_t>(count);
}

/// "29.97" or "30000/1001"
double parse_rate(const std::string& text) {
    const std::vector<std::string> terms = split_and_trim('/', text);
    return terms.size() == 2 ? parse_positive(terms[0]) / parse_positive(terms[1])
                             : parse_positive(text);
}

int parse_quality(const std::string& text) {
    const int quality = parse_integer(text);
    if (quality < 1 || quality > 100) {
        throw error{"the quality must be from 1 to 100, not " + text};
    }
    return quality;
}

void parse_drop_list(const std::string& text, video::drop_options& drop) {
    const std::array flags{&drop.audio, &drop.subtitles,   &drop.chapters, &drop.attachments,
                           &drop.data,  &drop.extra_video, &drop.metadata, &drop.color_tags};
    for (const std::string& name : split_and_trim(',', text)) {
        *flags.at(parse_choice(name, {"audio", "subtitles", "chapters", "attachments", "data",
                                      "extra-video", "metadata", "color-tags"})) = true;
    }
}

/// Returns FFmpeg's name.
std::string parse_capture_format(const std::string& text) {
    const std::string name = boost::to_lower_copy(text);
    constexpr auto aliases = std::to_array<std::pair<std::string_view, const char*>>({
        {"mjpg", "mjpeg"},
        {"yuyv", "yuyv422"},
        {"uyvy", "uyvy422"},
        {"i420", "yuv420p"},
        {"mono8", "gray"},
        {"mono16", "gray16le"},
        {"bgr8", "bgr24"},
        {"rgb8", "rgb24"},
    });
    const auto* const alias =
        std::ranges::find(aliases, name, &decltype(aliases)::value_type::first);
    return alias == aliases.end() ? name : alias->second;
}

}  // namespace

void add_sequence_options(boost::program_options::options_description_easy_init add,
                          sequence_options& options) {
    namespace po = boost::program_options;
    const auto add_parsed = [&](const char* name, const char* value_name, const char* help,
                                auto& target, auto parse) {
        const auto notify = [=, &target](const std::string& text) {
            target = prefix_errors_with_option(name, [&] { return parse(text); });
        };
        add(name, po::value<std::string>()->value_name(value_name)->notifier(notify), help);
    };
    video::encoding_options& encoding = options.encoding;
    add("codec", po::value(&encoding.codec)->value_name("NAME"),
        "an encoder or FourCC; default: H.264 for .mp4, lossless FFV1 for .mkv");
    add_parsed("quality", "N", "of a lossy output, from 1 to 100; higher is better",
               encoding.quality, parse_quality);
    add_parsed("fps", "RATE", "retime a video output; default: the input's timestamps, else 30",
               encoding.rate, parse_rate);
    add_parsed("frames", "N", "stop a video, camera or pipe after N frames",
               options.max_frame_count, parse_frame_count);
    const auto notify_drop = [&encoding](const std::vector<std::string>& lists) {
        for (const std::string& list : lists) {
            prefix_errors_with_option("drop", [&] { parse_drop_list(list, encoding.drop); });
        }
    };
    add("drop",
        po::value<std::vector<std::string>>()->value_name("PART[,...]")->notifier(notify_drop),
        "do not copy audio, subtitles, chapters, attachments, data, extra-video, metadata or "
        "color-tags");
    add("ignore-errors", po::bool_switch(&options.ignores_errors),
        "take what can be decoded of a truncated or damaged video");
    add_parsed("capture-size", "WxH", "of camera:N", options.capture.size, parse_size);
    add_parsed("capture-rate", "RATE", "of camera:N", options.capture.rate, parse_rate);
    add_parsed("capture-format", "NAME", "of camera:N, such as mjpeg, h264, yuyv or nv12",
               options.capture.format, parse_capture_format);
}

bool states_yuv_encoding(std::span<const parsed_option> options) {
    const auto reversed = options | std::views::reverse;
    const auto last = std::ranges::find(reversed, "to", &parsed_option::name);
    // Suffixes begin with an underscore, and the "j" of "yuvj420p" means full range.
    return last != reversed.end() && last->value.find_first_of("_jJ") != std::string::npos;
}

}  // namespace ferry::apps
