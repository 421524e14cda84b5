// Timestamps, tags, containers and the streams that are copied.

#include "video/video_fixture.hpp"

using namespace ferry::test;

namespace {

struct stream_fixture : video_fixture {
    /// Makes in.mkv: 0.4 s of video, two longer audio streams, subtitles, chapters and a title.
    void make_feature_clip() const {
        const std::string subtitles =
            write_file("in.srt",
                       "1\n00:00:00,080 --> 00:00:00,160\nfirst\n\n2\n00:00:00,320 --> "
                       "00:00:00,400\nsecond\n");
        const std::string tags = write_file(
            "tags.txt",
            ";FFMETADATA1\ntitle=Title\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=240\ntitle=A\n"
            "[CHAPTER]\nTIMEBASE=1/1000\nSTART=240\nEND=400\ntitle=B\n");
        make_clip(std::format(
            "-f lavfi -i sine=d=2 -i {} -i {} -map 0 -map 1 -map 1 -map 2 -map_metadata 3 -c:a "
            "flac "
            "-c:s srt -metadata:s:a:0 language=ger -metadata:s:a:1 language=fin -disposition:a:0 0 "
            "-disposition:a:1 default -disposition:s forced in.mkv",
            subtitles, tags));
    }

    /// The time and checksum of each packet of those streams.
    [[nodiscard]] std::string list_packets(const std::string& name,
                                           const std::string& streams) const {
        return probe_entries("-show_data_hash md5 " + name, "packet=pts_time,data_hash", streams);
    }

    void check_same_entries(const std::string& input, const std::string& output,
                            const std::string& entries, const std::string& streams = "v:0") const {
        const std::string expected = probe_entries(input, entries, streams);
        BOOST_TEST(!expected.empty(), entries);
        BOOST_TEST(probe_entries(output, entries, streams) == expected);
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(video_streams, stream_fixture)

BOOST_AUTO_TEST_CASE(audio_subtitles_chapters_and_tags_are_copied) {
    make_feature_clip();
    require_success("in.mkv -o out.mkv");
    BOOST_TEST(read_file("err") == "");
    BOOST_TEST(count_frames("out.mkv") == 10);
    for (const char* streams : {"a:0", "a:1", "s"}) {
        BOOST_TEST(list_packets("out.mkv", streams) == list_packets("in.mkv", streams));
        check_same_entries("in.mkv", "out.mkv",
                           "stream_tags=language:stream_disposition=default,forced", streams);
    }
    check_same_entries("in.mkv", "out.mkv",
                       "chapter=start_time,end_time:chapter_tags=title:format_tags=title");
    check_same_entries("in.mkv", "out.mkv", "frame=pts_time");
}

BOOST_AUTO_TEST_CASE(opus_keeps_its_timestamps) {
    make_clip("-f lavfi -i sine=d=0.4 -c:a libopus in.webm");
    require_success("in.webm -o out.webm");
    BOOST_TEST(list_packets("out.webm", "a") == list_packets("in.webm", "a"));
}

BOOST_AUTO_TEST_CASE(unsupported_stream_error_names_drop_option) {
    make_feature_clip();
    check_fails("in.mkv -o results/out.mp4 --drop audio", "--drop subtitles");
    check_fails("in.mkv -o results/out.webm --drop subtitles", "--drop audio");
    check_fails("in.mkv -o results/out.ts --drop subtitles", "--drop audio");
    check_fails("in.mkv -o results/out.y4m", "--drop audio");
    check_fails("in.mkv -o results/out.avi --drop audio,subtitles", "--drop chapters");
    make_clip("-map 0 -map 0 two.mkv");
    check_fails("two.mkv -o results/out.mkv", "--drop extra-video");
    BOOST_TEST(list_results().empty());
    require_success("in.mkv -o out.avi --drop audio,subtitles --drop chapters,metadata");
    BOOST_TEST(probe_entries("out.avi", "stream=codec_name:format_tags=title", "") == "ffv1 ");
}

BOOST_AUTO_TEST_CASE(frame_limit_ends_every_stream) {
    make_feature_clip();
    require_success("in.mkv -o out.mkv --frames 3");
    BOOST_TEST(count_frames("out.mkv") == 3);
    BOOST_TEST(probe_entries("out.mkv", "packet=pts", "a:0") == "0 104 ");
    BOOST_TEST(probe_entries("out.mkv", "packet=pts,duration", "s") == "80 40 ");
    BOOST_TEST(probe_entries("out.mkv", "chapter=end_time") == "0.120000 ");
}

BOOST_AUTO_TEST_CASE(new_rate_retimes_subtitles_and_refuses_audio) {
    make_feature_clip();
    check_fails("in.mkv -o out.mkv --fps 50", "--drop audio");
    require_success("in.mkv -o out.mkv --fps 25");
    BOOST_TEST(list_packets("out.mkv", "a:0") == list_packets("in.mkv", "a:0"));
    require_success("in.mkv -o out.mkv --fps 50 --drop audio");
    BOOST_TEST(probe_entries("out.mkv", "frame=pts") == "0 20 40 60 80 100 120 140 160 180 ");
    BOOST_TEST(probe_entries("out.mkv", "packet=pts,duration", "s") == "40 40 160 40 ");
    BOOST_TEST(probe_entries("out.mkv", "chapter=end_time") == "0.120000 0.200000 ");
}

BOOST_AUTO_TEST_CASE(edit_list_hides_its_preroll) {
    run_ffmpeg("-f lavfi -i testsrc2=s=64x48:r=25:d=2 -f lavfi -i sine=d=2 whole.mp4");
    run_ffmpeg("-ss 1.2 -i whole.mp4 -c copy in.mp4");
    for (const std::string output : {"out.mp4", "out.mkv"}) {
        require_success("in.mp4 -o " + output);
        BOOST_TEST(count_frames(output) == 20);
        check_same_entries("in.mp4", output, "frame=pts_time");
    }
    BOOST_TEST(get_max_difference(decode_frames("out.mkv"), decode_frames("in.mp4")) == 0);
    check_same_entries("in.mp4", "out.mp4", "frame=pts_time", "a");
    // Matroska rounds to milliseconds.
    const auto get_last_audio_time = [&](const std::string& name) {
        const std::string times = probe_entries(name, "packet=pts_time", "a");
        return std::stod(times.substr(times.rfind(' ', times.size() - 2)));
    };
    BOOST_TEST(std::abs(get_last_audio_time("out.mkv") - get_last_audio_time("in.mp4")) < 0.001);
}

BOOST_AUTO_TEST_CASE(variable_and_unusual_rates_are_kept) {
    make_clip("-vf 'setpts=N*N' -vsync passthrough in.mp4");
    for (const std::string output : {"out.mp4", "out.mkv", "out.webm", "out.avi"}) {
        require_success("in.mp4 -o " + output);
        check_same_entries("in.mp4", output, "frame=pts_time");
    }
    check_fails("in.mp4 -o out.y4m", "--fps");
    run_ffmpeg("-f lavfi -i testsrc2=s=64x48:r=119953/1000:d=0.1 slow.mp4");
    for (const std::string codec : {"libx264", "mp4v"}) {
        require_success("slow.mp4 -o out.mp4 --codec " + codec);
        check_same_entries("slow.mp4", "out.mp4", "stream=r_frame_rate,duration:frame=pts_time");
    }
    make_clip("-r 12.5 -c:v ffv1 in.avi");
    require_success("in.avi -o out.avi");
    BOOST_TEST(probe_entries("out.avi", "stream=r_frame_rate") == "25/2 ");
}

BOOST_AUTO_TEST_CASE(pixel_aspect_follows_the_steps) {
    make_clip("-vf setsar=32/27 in.mp4");
    for (const auto& [steps, expected] : {std::pair{"", "32:27 "},
                                          {"--resize 32x24", "32:27 "},
                                          {"--resize 32x48", "64:27 "},
                                          {"--resize 76x48", "1:1 "},
                                          {"--rotate 90", "27:32 "}}) {
        require_success(std::format("in.mp4 -o out.mp4 {}", steps));
        BOOST_TEST(probe_entries("out.mp4", "stream=sample_aspect_ratio") == expected);
    }
    make_clip("square.mp4");
    require_success("square.mp4 -o out.mp4 --resize 32x48");
    BOOST_TEST(probe_entries("out.mp4", "stream=sample_aspect_ratio") == "1:1 ");
}

BOOST_AUTO_TEST_CASE(depth_color_tags_and_hdr_metadata_are_kept) {
    make_clip(
        "-pix_fmt yuv420p10le -color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc "
        "-chroma_sample_location topleft -c:v libx265 -x265-params log-level=none:max-cll=1000,400 "
        "in.mp4");
    for (const std::string output : {"out.mp4", "out.mkv"}) {
        require_success("in.mp4 --flip horizontal -o " + output);
        check_same_entries("in.mp4", output,
                           "stream=pix_fmt,color_range,color_space,color_transfer,color_primaries,"
                           "chroma_location");
    }
    BOOST_TEST(probe_entries("out.mkv", "stream_side_data=max_content,max_average") == "1000 400 ");
    check_fails("in.mp4 -o out.avi", "--drop color-tags");
    require_success("in.mp4 --to yuv420p -o out.mp4");
    BOOST_TEST(probe_entries("out.mp4", "stream=pix_fmt,color_space") == "yuv420p bt2020nc ");
}

BOOST_AUTO_TEST_CASE(cover_art_timecode_and_custom_tags_are_kept) {
    make_clip("-frames:v 1 cover.png");
    make_clip("-i cover.png -map 0 -map 1 -c:v:1 copy -disposition:v:1 attached_pic in.mp4");
    for (const std::string output : {"out.mp4", "out.mkv"}) {
        require_success("in.mp4 -o " + output);
        BOOST_TEST(probe_entries(output, "stream_disposition=attached_pic", "v") == "0 1 ");
        run_ffmpeg("-i " + output + " -map 0:v:1 -c copy -f rawvideo -");
        BOOST_TEST((read_file("out") == read_file("cover.png")));
    }
    check_fails("in.mp4 -o out.ts", "--drop attachments");
    make_clip(
        "-timecode 01:02:03:04 -metadata com.example.model=X -movflags use_metadata_tags in.mov");
    require_success("in.mov -o out.mov");
    BOOST_TEST(probe_entries("out.mov", "stream_tags=timecode:format_tags=com.example.model") ==
               "01:02:03:04 X ");
}

BOOST_AUTO_TEST_CASE(directory_takes_every_kind_of_video) {
    std::filesystem::create_directory(path("in"));
    const std::set<std::string> names{"a.m2ts", "a.h264", "a.hevc", "a.3gp", "a.ogv", "a.mxf",
                                      "a.mpg",  "a.wmv",  "a.flv",  "a.y4m", "a.webm"};
    std::string outputs;
    for (const std::string& name : names) {
        outputs += std::format(" {} in/{}", name == "a.3gp" ? "-c:v libx264" : "", name);
    }
    run_ffmpeg("-f lavfi -i testsrc2=s=64x48:r=25:d=0.4,noise=alls=40:allf=t" + outputs);
    require_success("in -o results");
    BOOST_TEST(read_file("err") == "");
    BOOST_TEST((list_results() == names));
    for (const std::string& name : names) {
        BOOST_TEST(count_frames("results/" + name) == 10, name);
    }
    require_success("in/a.h264 -o out.mkv");
    BOOST_TEST(probe_entries("out.mkv", "frame=pts") == "0 40 80 120 160 200 240 280 320 360 ");
}

BOOST_AUTO_TEST_CASE(codec_is_a_fourcc_or_a_name) {
    make_clip("in.mp4");
    for (const auto& [codec, expected] : {std::pair{"MJPG", "mjpeg "},
                                          {"XVID", "mpeg4 "},
                                          {"avc1", "h264 "},
                                          {"huffyuv", "huffyuv "}}) {
        require_success(std::format("in.mp4 -o out.avi --codec {}", codec));
        BOOST_TEST(probe_entries("out.avi", "stream=codec_name") == expected);
        BOOST_TEST(count_frames("out.avi") == 10);
    }
}

BOOST_AUTO_TEST_SUITE_END()
