#include "apps/batch_fixture.hpp"

using namespace ferry::test;

namespace {

bool has_gnu_parallel(boost::unit_test::test_unit_id /*unused*/) {
    return ferry::apps::run_unchecked_process({"sh", "-c", "parallel --version"})
        .output.contains("GNU");
}

cv::Mat flip_horizontally(const cv::Mat& image) {
    cv::Mat result;
    cv::flip(image, result, 1);
    return result;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(ferry_run_batches, batch_fixture)

BOOST_AUTO_TEST_CASE(directory_of_mixed_sizes_equals_single_runs) {
    const std::vector<cv::Size> sizes{{64, 48}, {48, 64}, {64, 48}, {33, 7}};
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        save_image(std::format("in/{}.bmp", index),
                   make_noise(sizes[index], CV_8UC3) / (index + 1.0));
    }
    write_file("in/notes.txt", "no image");
    require_success("in -o new/directory --extension png" + steps);
    BOOST_TEST(read_file("err") == "");
    BOOST_TEST(list_directory("new/directory") == "0.png 1.png 2.png 3.png ");
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        BOOST_TEST(
            check_bytes_equal(load_image(std::format("new/directory/{}.png", index)),
                              run_single_image(load_image(std::format("in/{}.bmp", index)))));
    }
}

BOOST_AUTO_TEST_CASE(damaged_file_fails_only_its_own_task) {
    std::string valid_names;
    for (int index = 10; index < 40; ++index) {
        save_image(std::format("in/{}.jpg", index), make_noise({64, 48}, CV_8UC3));
        valid_names += std::format("{}.jpg ", index);
    }
    std::string damaged = read_file("in/10.jpg");
    write_file("in/25-gap.jpg", damaged.erase(damaged.size() / 2, damaged.size() / 3));
    BOOST_TEST(run_for_status("in -o results" + steps) == 1);
    BOOST_TEST(read_file("err") ==
               "ferry-run: in/25-gap.jpg: the image is truncated or damaged: Corrupt JPEG data: "
               "premature end of data segment\n"
               "ferry-run: 1 of 31 inputs failed\n");
    BOOST_TEST(list_directory("results") == valid_names);
}

BOOST_AUTO_TEST_CASE(skip_existing_keeps_outputs) {
    const cv::Mat image = make_frames(1).front();
    save_image("in/a.png", image);
    save_image("in/b c.png", image);
    std::filesystem::create_directory(path("results"));
    write_file("results/a.png", "kept");
    require_success("-o results --skip-existing --list " +
                    write_file("list", "\xEF\xBB\xBFin/b c.png\r\n\nin/a.png") + steps);
    BOOST_TEST(read_file("results/a.png") == "kept");
    BOOST_TEST(check_bytes_equal(load_image("results/b c.png"), flip_horizontally(image)));
}

BOOST_AUTO_TEST_CASE(conflicting_paths_fail_before_processing) {
    check_fails("in -o results", "contains no images");
    for (const char* name : {"in/a.png", "in/a.bmp", "a.png"}) {
        save_image(name, make_frames(1).front());
    }
    std::filesystem::create_directory_symlink("in", path("link"));
    check_fails("in a.png -o results", "both in/a.png and a.png");
    check_fails("in -o results --extension jpg", "both in/a.bmp and in/a.png");
    check_fails("in -o link --skip-existing", "would replace the input");
    check_fails("in -o one.png", "need -o DIRECTORY", 2);
    check_fails("in -o -", "need -o DIRECTORY", 2);
    check_fails("in - -o results", "must be the only input", 2);
    check_fails("-o results --list " + write_file("list", std::string{"a\0b\n", 4}),
                "one name per line");
    check_fails("-o results --list " + write_file("list", std::string(5000, 'a')),
                "longer than 4096");
    std::filesystem::remove(path("list"));
    check_fails("--list none -o results", "none: cannot read");
    check_fails("a.png -o b.png --extension jpg", "--extension needs", 2);
    check_fails("a.png -o b.png --trace a.png", "the trace would replace");
    check_fails("a.png -o - --explain", "share standard output", 2);
    check_fails("- -o - </dev/null", "needs --raw", 2);
    check_fails("- -o b.png </dev/null" + pipe_options, "needs a video file");
    check_fails("a.png -o b.mkv --quality 101", "from 1 to 100");
    check_fails("a.png -o b.mkv --frames 1.5", "not a count");
    BOOST_TEST(list_directory("") == "a.png err in link out ");
}

BOOST_AUTO_TEST_CASE(pipes_deliver_complete_frames_in_order) {
    std::string sent;
    std::string expected;
    for (const cv::Mat& image : make_frames(20)) {
        sent += to_raw_bytes(image);
        expected += to_raw_bytes(flip_horizontally(image));
    }
    const std::string input = write_file("frames", sent);
    BOOST_TEST(run_shell("cat frames | \"$program\" - -o -" + pipe_options) == 0, read_file("err"));
    BOOST_TEST((read_file("out") == expected));

    require_success("- -o - --frames 2 --trace trace.json <" + input + pipe_options);
    BOOST_TEST((read_file("out") == expected.substr(0, expected.size() / 10)));
    BOOST_TEST(read_file("trace.json").find("\"pass\"") != std::string::npos);
    BOOST_TEST(read_file("err").find("kernel") != std::string::npos);

    BOOST_TEST(run_for_status("- -o - <" + write_file("cut", sent + "12345") + pipe_options) == 1);
    BOOST_TEST(read_file("err") ==
               "ferry-run: standard input: the last frame has 5 of its 9216 bytes\n");
    BOOST_TEST((read_file("out") == expected));
    check_fails("- -o - </dev/null" + pipe_options, "no frames");
}

BOOST_AUTO_TEST_CASE(failed_write_leaves_no_temporary_file) {
    save_image("in/large.png", cv::Mat::zeros(2000, 2000, CV_8UC3));
    save_image("in/small.png", make_frames(1).front());
    BOOST_TEST(run_shell("ulimit -f 8192; \"$program\" in -o results --extension bmp" + steps) ==
               1);
    BOOST_TEST(read_file("err").starts_with("ferry-run: results/large.bmp: cannot write"),
               read_file("err"));
    BOOST_TEST(list_directory("results") == "small.bmp ");
}

BOOST_AUTO_TEST_CASE(gnu_parallel_distributes_inputs,
                     *boost::unit_test::precondition(has_gnu_parallel)) {
    const std::vector<cv::Mat> images = make_frames(4);
    for (std::size_t index = 0; index < images.size(); ++index) {
        save_image(std::format("in/{}.png", index), images[index]);
    }
    // The documented recipe, with both slots on the first device.
    const int status = run_shell(
        "find in -type f | parallel --pipe -N 2 -j 2 \"$program\" --list - -o results "
        "--skip-existing --device '$((({%} - 1) / 2))'" +
        steps);
    BOOST_TEST_REQUIRE(status == 0, read_file("err"));
    for (std::size_t index = 0; index < images.size(); ++index) {
        BOOST_TEST(check_bytes_equal(load_image(std::format("results/{}.png", index)),
                                     flip_horizontally(images[index])));
    }
}

BOOST_AUTO_TEST_CASE(trace_never_overwrites_inputs) {
    const std::string photograph = write_file("in/kept.png", "original");
    check_fails("in -o out --trace " + photograph + steps, "would replace the input");
    check_fails("a.png -o b.png --colour in --trace " + photograph, "the trace would replace");
    check_fails("a.png -o b.png --cloud one.yaml,two.yaml --trace two.yaml",
                "the trace would replace");
    BOOST_TEST(read_file("in/kept.png") == "original");
}

BOOST_AUTO_TEST_SUITE_END()
