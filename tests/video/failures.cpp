// Bad input, failing outputs, signals and resource use.

#include <csignal>

#include "video/video_fixture.hpp"

using namespace ferry::test;

namespace {

const std::string raw_input = " - --raw bgr8:64x48 ";

/// Returns the peak resident size, in KiB, of a script that must succeed.
long measure_peak_memory(const std::string& script) {
    return std::stol(ferry::apps::run_process(
        {"time", "--format=%M", "--output=/dev/stdout", "sh", "-c", script}));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(video_failures, video_fixture)

BOOST_AUTO_TEST_CASE(failed_run_leaves_no_output) {
    make_clip("-c:v ffv1 in.avi");
    check_fails(raw_input + "-o results/out.mkv <" + write_file("cut", std::string(9217, 'a')),
                "the last frame has 1 of");
    check_fails(write_file("words.avi", "some words") + " -o results/out.mkv", "not a video");
    check_fails("in.avi -o in.avi", "would replace the input");
    check_fails("in.avi -o results/out.mkv --raw bgr8:64x48", "--raw is not for videos");
    check_fails("in.avi -o results/out.mkv --codec none", "cannot write none");
    check_fails("in.avi -o results/out.mp4 --codec ffv1", "cannot hold ffv1");
    check_fails("in.avi -o results/out.mkv --quality 50", "lossless");
    check_fails("in.avi -o results/out.mp4 --quality 0", "from 1 to 100");
    check_fails("in.avi -o results/out.mp4 --drop sound", "one of audio");
    check_fails("in.avi -o results/out.mp4 --to bgra8", "cannot hold alpha");
    check_fails("in.avi -o results/out.mkv --to rgb32f", "cannot hold rgb32f");
    check_fails("in.avi -o results/out.mkv --crop 65x48+0+0", "(crop)");
    check_fails("in.avi -o results/out.png", "%06d.png");
    BOOST_TEST(list_results().empty());
}

BOOST_AUTO_TEST_CASE(numbered_files_replace_no_input) {
    make_clip("in.mp4");
    std::filesystem::create_symlink("../in.mp4", path("results/3.npy"));
    check_fails("in.mp4 -o results/%d.npy", "would replace the input");
    check_fails("in.mp4 -o results/%02d.npy --trace results/07.npy", "would be written there");
    BOOST_TEST(list_results().size() == 1);
}

BOOST_AUTO_TEST_CASE(truncated_video_is_an_error_unless_its_frames_are_requested) {
    for (const std::string options : {"-c:v ffv1 in.avi", "-c:v ffv1 in.mkv", "in.y4m",
                                      "-g 1 -movflags faststart in.mp4", "-g 1 in.h264"}) {
        BOOST_TEST_INFO_SCOPE(options);
        make_clip(options);
        const std::string name = options.substr(options.find("in."));
        const std::string complete = read_file(name);
        const std::string cut =
            write_file("cut-" + name, complete.substr(0, complete.size() * 3 / 4));
        check_fails(cut + " -o results/out.mkv", "truncated or damaged after");
        BOOST_TEST(list_results().empty());
        const std::string message = read_file("err");
        const int frame_count = std::stoi(message.substr(message.find("--frames ") + 9));
        require_success(std::format("{} -o out.mkv --frames {}", cut, frame_count));
        BOOST_TEST(count_frames("out.mkv") == frame_count);
        require_success(cut + " -o out.mkv --ignore-errors");
        BOOST_TEST(count_frames("out.mkv") >= frame_count);
    }
}

BOOST_AUTO_TEST_CASE(mp4_cut_between_samples_is_truncated) {
    make_clip("-movflags faststart in.mp4");
    const std::string positions = probe_entries("in.mp4", "packet=pos");
    const int last_position =
        std::stoi(positions.substr(positions.rfind(' ', positions.size() - 2)));
    check_fails(write_file("cut.mp4", read_file("in.mp4").substr(0, last_position)) + " -o out.mkv",
                "truncated or damaged after 9 frames");
}

BOOST_AUTO_TEST_CASE(damage_that_a_decoder_conceals_is_an_error) {
    for (const std::string codec : {"ffv1 -level 3", "libx264 -qp 5", "mpeg2video -q 1"}) {
        BOOST_TEST_INFO_SCOPE(codec);
        make_clip("-vf noise=alls=40:allf=t -g 1 -c:v " + codec + " in.mov");
        const std::string damaged =
            read_file("in.mov").replace(read_file("in.mov").size() / 2, 200, 200, '\0');
        check_fails(write_file("in.mov", damaged) + " -o out.mkv", "truncated or damaged after");
    }
}

BOOST_AUTO_TEST_CASE(open_gop_at_start_is_not_an_error) {
    for (const std::string codec :
         {"libx264 -x264-params open-gop=1:scenecut=0:b-adapt=0",
          "libx265 -x265-params log-level=none:scenecut=0:b-adapt=0", "mpeg2video -bf 2"}) {
        BOOST_TEST_INFO_SCOPE(codec);
        run_ffmpeg("-f lavfi -i testsrc2=s=64x48:d=2 -g 10 -c:v " + codec + " whole.mkv");
        run_ffmpeg("-ss 0.9 -i whole.mkv -c copy in.mkv");
        require_success("in.mkv -o out.mkv");
        BOOST_TEST(get_max_difference(decode_frames("out.mkv"), decode_frames("in.mkv")) == 0);
    }
}

BOOST_AUTO_TEST_CASE(memory_is_flat_with_long_audio_and_sparse_subtitles) {
    const std::string subtitles = write_file("in.srt", "1\n00:00:00,000 --> 00:00:00,100\nonly\n");
    const auto measure_run = [&](int seconds) {
        // Each second has 0.9 MB of raw video, and there is 3.8 MB of audio for it.
        run_ffmpeg(std::format(
            "-f lavfi -i testsrc2=s=160x152:d={} -f lavfi -i anullsrc=r=96000:d={} -i {} "
            "-c:v libx264 -preset ultrafast -c:a pcm_s32le in.mkv",
            seconds, 5 * seconds, subtitles));
        return measure_peak_memory(std::format(
            "ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=0 '{}' '{}' --codec rawvideo -o '{}'",
            FERRY_RUN, path("in.mkv"), path("out.mkv")));
    };
    measure_run(1);  // Compiling the kernels has a higher peak.
    const long short_peak = measure_run(3);
    BOOST_TEST(measure_run(30) < short_peak + 12 * 1024);
}

BOOST_AUTO_TEST_CASE(urls_and_playlists_are_not_opened) {
    make_clip("in.mp4");
    std::filesystem::copy_file(path("in.mp4"), path("concat:a%d.mp4"));
    require_success("concat:a%d.mp4 -o pipe:1.mkv");
    BOOST_TEST(count_frames("file:pipe:1.mkv") == 10);
    const std::string playlist = write_file("list.mp4", "ffconcat version 1.0\nfile in.mp4\n");
    BOOST_TEST(count_frames(playlist) == 10);
    check_fails(playlist + " -o out.mkv", "not a video");
}

BOOST_AUTO_TEST_CASE(full_disk_ends_an_endless_pipe) {
    for (const std::string output : {"out.avi", "out.mp4"}) {
        BOOST_TEST(
            run_shell(std::format("ulimit -f 4096; \"$program\" {} </dev/urandom -o results/{}",
                                  raw_input, output)) == 1);
        BOOST_TEST(read_file("err") ==
                   "ferry-run: results/" + output + ": cannot write: File too large\n");
        BOOST_TEST(list_results().empty());
    }
}

BOOST_AUTO_TEST_CASE(interrupt_removes_the_temporary_file) {
    const int status = run_shell(
        "\"$program\"" + raw_input +
        "-o results/out.mkv </dev/zero"
        " & while kill -0 $! && [ -z \"$(ls -A results)\" ]; do sleep 0.1; done; kill $!; wait $!");
    BOOST_TEST(status == 128 + SIGTERM);
    BOOST_TEST(read_file("err").starts_with("ferry-run: interrupted\n"), read_file("err"));
    BOOST_TEST(list_results().empty());
}

BOOST_AUTO_TEST_CASE(closed_pipe_leaves_no_temporary_file) {
    // The histograms of one clip exceed a pipe's buffer.
    run_ffmpeg("-f lavfi -i testsrc2=s=64x48:d=4 a.mp4 b.mp4");
    for (const std::string files : {"a.mp4 -o results/out.mkv", "a.mp4 b.mp4 -o results"}) {
        run_script("(env --default-signal=PIPE \"$program\" --histogram " + files +
                   "; echo $? >status) | head -c 1");
        BOOST_TEST(std::stoi(read_file("status")) == 128 + SIGPIPE);
        BOOST_TEST(list_results().empty());
    }
}

BOOST_AUTO_TEST_CASE(camera_options_are_checked) {
    check_fails(
        "camera:9999 -o results/out.mkv --capture-size 640x480 --capture-rate 30 "
        "--capture-format mjpeg",
        "camera:9999: cannot open the camera");
    check_fails(raw_input + "-o out.mkv --capture-rate 30 </dev/null", "need camera:N", 2);
    BOOST_TEST(list_results().empty());
}

BOOST_AUTO_TEST_CASE(only_video_loads_the_module) {
    make_clip("in.mp4 -frames:v 1 in.png");
    const auto loads_module = [&](const std::string& files) {
        run_script("LD_DEBUG=files \"$program\" " + files);
        return read_file("err").contains("libavformat");
    };
    BOOST_TEST(!loads_module("in.png -o out.png"));
    BOOST_TEST(loads_module("in.mp4 -o out.mkv"));
}

BOOST_AUTO_TEST_SUITE_END()
