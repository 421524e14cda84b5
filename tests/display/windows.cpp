// Tests the programs' windows under Xvfb, by screenshots.

#include <opencv2/imgcodecs.hpp>

#include "apps/command_line.hpp"
#include "support/images.hpp"

namespace ferry::test {
namespace {

struct window_fixture : command_line {
    window_fixture() : command_line{FERRY_PROGRAM_DIRECTORY "/ferry-run"} {}

    /// Runs `script` on a new 160x120 screen, with the programs in its PATH and these functions:
    /// `capture FILE` writes a screenshot, and `wait_until COMMAND...` retries for two minutes.
    void run_on_screen(const std::string& script) const {
        write_file("script.sh", R"(set -e
capture() {
    ffmpeg -v error -y -f x11grab -draw_mouse 0 -video_size 160x120 -i "$DISPLAY" -frames:v 1 "$1"
}
wait_until() {
    for attempt in $(seq 600); do "$@" && return; sleep 0.2; done
    return 1
}
has_changed() { capture "$2" && ! cmp -s "$1" "$2"; }
trap 'kill $! 2>/dev/null || true' EXIT
capture blank.png
)" + script);
        const int status = run_shell("PATH='" FERRY_PROGRAM_DIRECTORY
                                     "':$PATH "
                                     "xvfb-run -a -s '-screen 0 160x120x24 -noreset' sh script.sh");
        BOOST_TEST_REQUIRE(status == 0, read_file("out") << read_file("err"));
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(windows, window_fixture)

BOOST_AUTO_TEST_CASE(run_shows_its_result_until_escape) {
    const cv::Mat image = make_noise({160, 120}, CV_8UC3);
    BOOST_TEST_REQUIRE(cv::imwrite(path("in.png"), image));
    run_on_screen(R"(
ferry-run in.png --flip horizontal --show &
wait_until has_changed blank.png shown.png
capture shown.png
xdotool mousemove 5 5 key Escape
wait $!)");
    cv::Mat expected;
    cv::flip(image, expected, 1);
    BOOST_TEST(check_bytes_equal(cv::imread(path("shown.png")), expected));
}

BOOST_AUTO_TEST_CASE(run_plays_a_pipe_to_its_end) {
    run_on_screen(R"(
mkfifo frames
ferry-run - --raw mono8:160x120 --show <frames &
exec 3>frames
send_frame() { head -c 19200 /dev/zero | tr '\0' "$1" >&3; }
send_frame A
wait_until has_changed blank.png first.png
send_frame z
wait_until has_changed first.png second.png
capture second.png
exec 3>&-
wait $!)");
    BOOST_TEST(check_bytes_equal(cv::imread(path("second.png"), cv::IMREAD_GRAYSCALE),
                                 make_constant_image({160, 120}, 'z')));
}

BOOST_AUTO_TEST_CASE(camera_starts_at_its_path_and_moves_by_keys_and_mouse) {
    run_on_screen(R"(
ferry-camera --size 160x120 --seconds 0 --points 10 -o expected.png
ferry-camera --size 160x120 --fly &
wait_until has_changed blank.png start.png
capture start.png
xdotool mousemove 80 60 keydown w
wait_until has_changed start.png moved.png
xdotool keyup w mousedown 1 sleep 0.5
capture moved.png
drag() { xdotool mousemove_relative 1 0 && has_changed moved.png turned.png; }
wait_until drag
xdotool mouseup 1 key Escape
wait $!)");
    const cv::Mat expected = cv::imread(path("expected.png"));
    BOOST_TEST(cv::PSNR(cv::imread(path("start.png")), expected) > 45);
    BOOST_TEST(cv::PSNR(cv::imread(path("turned.png")), expected) < 40);
}

BOOST_AUTO_TEST_CASE(show_without_a_screen_or_with_an_output_fails) {
    BOOST_TEST_REQUIRE(cv::imwrite(path("in.png"), make_noise({160, 120}, CV_8UC3)));
    BOOST_TEST(run_shell("env -u DISPLAY -u WAYLAND_DISPLAY \"$program\" in.png --show") == 1);
    BOOST_TEST(read_file("err").contains("cannot open a window"), read_file("err"));
    check_fails("in.png --show -o out.png", "--show cannot be combined", 2);
}

BOOST_AUTO_TEST_CASE(copy_times_display_beside_a_download) {
    const int status =
        run_shell("'" FERRY_PROGRAM_DIRECTORY "/ferry-copy' --display --size 33x7 --seconds 0");
    BOOST_TEST_REQUIRE(status == 0, read_file("err"));
    BOOST_TEST(read_file("out").contains("download, glTexSubImage2D"));
    BOOST_TEST(read_file("out").contains("gl_texture ("));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
