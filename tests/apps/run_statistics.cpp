#include <format>
#include <iterator>
#include <sstream>

#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include <ferry/detail/join.hpp>

#include "apps/batch_fixture.hpp"

using namespace ferry::test;

namespace {

struct statistics_fixture : batch_fixture {
    /// Returns the lines of the last run's output.
    [[nodiscard]] std::vector<std::string> get_output_lines() const {
        std::vector<std::string> lines;
        std::istringstream text{read_file("out")};
        for (std::string line; std::getline(text, line);) {
            lines.push_back(line);
        }
        return lines;
    }

    /// Checks a line of --stats --json on a BGR image against OpenCV.
    static nlohmann::json check_statistics(const std::string& line, const cv::Mat& image,
                                           const cv::Mat& mask = {}) {
        nlohmann::json parsed = nlohmann::json::parse(line);
        for (int channel = 0; const char* name : {"blue", "green", "red"}) {
            const nlohmann::json& channel_json = parsed.at("statistics").at(name);
            cv::Mat values;
            cv::extractChannel(image, values, channel++);
            cv::Scalar mean;
            cv::Scalar deviation;
            cv::meanStdDev(values, mean, deviation, mask);
            BOOST_TEST(std::abs(channel_json.at("mean").get<double>() - mean[0]) < 1e-9);
            BOOST_TEST(std::abs(channel_json.at("deviation").get<double>() - deviation[0]) < 1e-9);
            BOOST_TEST(channel_json.at("sum").get<double>() == cv::norm(values, cv::NORM_L1, mask));
            const nlohmann::json& maximum = channel_json.at("maximum");
            BOOST_TEST(maximum.at("value").get<double>() == cv::norm(values, cv::NORM_INF, mask));
            BOOST_TEST(values.at<uchar>(maximum.at("y").get<int>(), maximum.at("x").get<int>()) ==
                       maximum.at("value").get<int>());
        }
        return parsed;
    }

    const cv::Mat1b tiny{cv::Matx<uchar, 2, 4>{0, 10, 10, 10, 10, 200, 10, 70}};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(ferry_run_statistics, statistics_fixture)

BOOST_AUTO_TEST_CASE(text_and_csv_match_known_values) {
    save_image("a,\"b\".png", tiny);
    require_success("a,*.png --stats --histogram --bins 4");
    const std::vector<std::string> lines = get_output_lines();
    BOOST_TEST_REQUIRE(lines.size() == 12);
    const auto normalize_spaces = [&](int line) {
        std::istringstream text{lines[line]};
        return std::format(
            "{}", ferry::detail::join(
                      std::vector<std::string>{std::istream_iterator<std::string>{text}, {}}, " "));
    };
    BOOST_TEST(lines[0] == "a,\"b\".png: mono8");
    BOOST_TEST(normalize_spaces(3) == "grey 8 40 63.8357 0 0,0 200 1,1");
    BOOST_TEST(normalize_spaces(7) == "0 64 6");
    BOOST_TEST(normalize_spaces(10) == "192 256 1");

    require_success("a,*.png --stats --csv");
    BOOST_TEST(get_output_lines().at(1).starts_with(R"("a,""b"".png",,grey,8,320,40,63.835)"));
    BOOST_TEST(get_output_lines().at(1).ends_with(",0,0,0,200,1,1"));

    save_image("c.png", tiny);
    require_success("c.png c.png --histogram --bins 4 --range 0:128 --csv");
    const std::string rows =
        "c.png,,grey,0,32,6\nc.png,,grey,32,64,0\nc.png,,grey,64,96,1\nc.png,,grey,96,128,0\n";
    BOOST_TEST(read_file("out") == "input,frame,channel,from,below,count\n" + rows + rows);
}

BOOST_AUTO_TEST_CASE(directory_is_measured_in_order_despite_failure) {
    const std::vector<cv::Mat> frames = make_frames(7);
    for (std::size_t index = 0; index < frames.size(); ++index) {
        save_image(std::format("in/{}.png", index), frames[index]);
    }
    write_file("in/3-bad.png", "no image");
    BOOST_TEST(run_for_status("in --stats --json") == 1);
    BOOST_TEST(read_file("err").ends_with("1 of 8 inputs failed\n"));
    const std::vector<std::string> lines = get_output_lines();
    BOOST_TEST_REQUIRE(lines.size() == frames.size());
    for (std::size_t index = 0; index < frames.size(); ++index) {
        BOOST_TEST(check_statistics(lines[index], frames[index]).at("input").get<std::string>() ==
                   std::format("in/{}.png", index));
    }
}

BOOST_AUTO_TEST_CASE(each_frame_of_a_sequence_is_measured) {
    const std::vector<cv::Mat> frames = make_frames(3);
    write_file("raw", to_raw_bytes(frames[0]) + to_raw_bytes(frames[1]) + to_raw_bytes(frames[2]));
    require_success("- --raw bgr8:64x48 --stats --json --frames 2 <raw");
    const std::vector<std::string> lines = get_output_lines();
    BOOST_TEST_REQUIRE(lines.size() == 2);
    for (const int index : {0, 1}) {
        BOOST_TEST(check_statistics(lines[index], frames[index]).at("frame").get<int>() == index);
    }
}

BOOST_AUTO_TEST_CASE(masked_result_is_measured_and_written) {
    const cv::Mat image = make_frames(1)[0];
    cv::Mat mask = make_constant_image(image.size(), 0);
    save_image("in.png", image);
    save_image("none.png", mask);
    mask({3, 5, 20, 9}) = 1;
    save_image("mask.png", mask);
    require_success("in.png -o result.png --stats --json --mask mask.png" + steps);
    cv::Mat flipped;
    cv::flip(image, flipped, 1);
    BOOST_TEST(check_bytes_equal(load_image("result.png"), flipped));
    check_statistics(read_file("out"), flipped, mask);

    require_success("in.png --stats --json --mask none.png" + steps);
    const nlohmann::json red = nlohmann::json::parse(read_file("out")).at("statistics").at("red");
    BOOST_TEST(red.at("count").get<int>() == 0);
    BOOST_TEST((red.at("mean").is_null() && red.at("minimum").is_null()));
}

BOOST_AUTO_TEST_CASE(image_and_measurements_are_outputs_of_one_plan) {
    save_image("in.png", make_frames(1)[0]);
    require_success("in.png -o result.png --stats --histogram --explain" + steps);
    std::vector<std::string> headings;
    for (const std::string& line : get_output_lines()) {
        if (line.starts_with("device: ") || line.starts_with("output ")) {
            headings.push_back(line.substr(0, line.find(':')));
        }
    }
    BOOST_TEST(ferry::detail::join(headings, "; ") ==
               "device; output 1 (image); output 2 (statistics); output 3 (histogram)");
}

BOOST_AUTO_TEST_CASE(each_frame_of_a_sequence_is_measured_and_written) {
    const std::vector<cv::Mat> frames = make_frames(3);
    write_file("raw", to_raw_bytes(frames[0]) + to_raw_bytes(frames[1]) + to_raw_bytes(frames[2]));
    require_success("- -o %d.png --stats --histogram --json <raw" + pipe_options);
    const std::vector<std::string> lines = get_output_lines();
    BOOST_TEST_REQUIRE(lines.size() == frames.size());
    for (std::size_t index = 0; index < frames.size(); ++index) {
        cv::Mat flipped;
        cv::flip(frames[index], flipped, 1);
        BOOST_TEST(check_bytes_equal(load_image(std::format("{}.png", index)), flipped));
        const nlohmann::json parsed = check_statistics(lines[index], flipped);
        BOOST_TEST(parsed.at("frame").get<std::size_t>() == index);
        cv::Mat red;
        cv::extractChannel(flipped, red, 2);
        BOOST_TEST(parsed.at("histogram").at("counts").at("red").at(9).get<int>() ==
                   cv::countNonZero(red == 9));
    }
    check_fails("- -o full-%d.png --stats --histogram <raw >/dev/full" + pipe_options,
                "cannot write");
}

BOOST_AUTO_TEST_CASE(equalize_and_grey_world_are_steps) {
    const cv::Mat low_contrast = make_noise({64, 48}, CV_8UC1) / 4;
    save_image("dull.png", low_contrast);
    require_success("dull.png --equalize -o even.png");
    cv::Mat expected;
    cv::equalizeHist(low_contrast, expected);
    BOOST_TEST(check_bytes_equal(cv::imread(path("even.png"), cv::IMREAD_UNCHANGED), expected));

    cv::Mat3b tinted(48, 64, {30, 30, 30});
    cv::Mat card = make_constant_image(tinted.size(), 0);
    tinted.rowRange(0, 8) = cv::Vec3b{50, 100, 150};
    card.rowRange(0, 8) = 255;
    save_image("tinted.png", tinted);
    save_image("card.png", card);
    require_success("tinted.png --grey-world --mask card.png -o balanced.png");
    const cv::Mat3b balanced = load_image("balanced.png");
    BOOST_TEST(balanced(0, 0) == cv::Vec3b(100, 100, 100));
    BOOST_TEST(balanced(47, 63) == cv::Vec3b(60, 30, 20));
}

BOOST_AUTO_TEST_CASE(invalid_statistics_options_name_cause) {
    save_image("in.png", tiny);
    save_image("mask.png", make_constant_image({3, 3}, 1));
    check_fails("in.png --stats --bins 3", "need --histogram", 2);
    check_fails("in.png -o out.png --json", "need --stats", 2);
    check_fails("in.png --stats --histogram --csv", "use --json", 2);
    check_fails("in.png --stats -o -", "standard output", 2);
    check_fails("in.png -o out.png --mask mask.png", "--mask needs", 2);
    check_fails("in.png --histogram --bins 0", "--bins: ");
    check_fails("in.png --histogram --range 5:5", "--range: ");
    check_fails(write_file("metres", "0000") + " --raw depth32f:1x1 --histogram", "need a range");
    check_fails("in.png --stats --mask absent.png", "absent.png");
    check_fails("in.png --stats --mask mask.png", "3x3");
    check_fails("in.png --equalize --mask mask.png -o mask.png", "would replace");
    check_fails("in.png --stats >/dev/full", "cannot write");
}

BOOST_AUTO_TEST_SUITE_END()
