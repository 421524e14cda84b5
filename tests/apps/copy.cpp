#include <format>
#include <set>

#include <nlohmann/json.hpp>
#include <opencv2/imgcodecs.hpp>

#include <ferry/version.hpp>

#include "apps/command_line.hpp"
#include "copy/transfer_benchmark.hpp"
#include "support/images.hpp"

using namespace ferry;
using namespace ferry::apps;
using namespace ferry::test;

namespace {

struct copy_fixture : command_line {
    copy_fixture() : command_line{FERRY_COPY} {}
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(ferry_copy, copy_fixture)

BOOST_AUTO_TEST_CASE(json_has_a_verified_row_for_every_route) {
    const auto report = nlohmann::json::parse(run_for_output("--json --size 33x7"));
    BOOST_TEST(report.at("device").get<std::string>() == device{}.name());
    std::set<std::string> rows;
    for (const auto& entry : report.at("rows")) {
        const auto name =
            entry.at("direction").get<std::string>() + ' ' + entry.at("route").get<std::string>();
        BOOST_TEST(rows.insert(name).second, name);
        BOOST_TEST(entry.at("bytes").get<int>() == 33 * 7 * 3);
        BOOST_TEST(entry.at("us").get<double>() > 0);
        BOOST_TEST(entry.at("verified").get<bool>(), name);
    }
    for (const auto direction : {direction::up, direction::down}) {
        std::vector<std::string_view> names{"auto", "auto-host-memory", "auto-region",
                                            "compute::copy", "raw pinned"};
        for (const route via : get_routes(direction)) {
            names.push_back(to_string(via));
        }
        for (const std::string_view name : names) {
            BOOST_TEST(rows.contains(std::format("{} {}", to_string(direction), name)), name);
        }
    }
    for (const char* name : {"round-trip borrowed", "round-trip mapping", "host memcpy"}) {
        BOOST_TEST(rows.contains(name), name);
    }
}

BOOST_AUTO_TEST_CASE(text_report_has_comparison_first_and_summary_last) {
    const std::string report = run_for_output("--size 8x8 --size 16x4 --plot plot.png");
    BOOST_TEST(report.find("== compute::copy or enqueue_read_buffer?") == report.find("=="));
    BOOST_TEST(report.find("== Verdict for " + device{}.name()) == report.rfind("=="));
    BOOST_TEST(!cv::imread(path("plot.png")).empty());
}

BOOST_AUTO_TEST_CASE(route_option_selects_rows_and_output_route) {
    const cv::Mat image = make_noise({13, 5}, CV_16UC4);
    cv::imwrite(path("in.png"), image);
    const auto report =
        nlohmann::json::parse(run_for_output("in.png --route map --json -o back.png"));
    BOOST_TEST(report.at("rows").size() == 4U);
    BOOST_TEST(check_bytes_equal(cv::imread(path("back.png"), cv::IMREAD_UNCHANGED), image));

    const std::string text = run_for_output("in.png --route copy-host-ptr --size 6x4 -o back.png");
    BOOST_TEST(text.find("6x4 bgra16") != std::string::npos);
    BOOST_TEST(cv::imread(path("back.png")).size() == cv::Size(6, 4));
}

BOOST_AUTO_TEST_CASE(help_version_and_device_list_are_printed) {
    BOOST_TEST(run_for_output("--help").starts_with("Usage: ferry-copy"));
    BOOST_TEST(run_for_output("--version") == std::format("ferry-copy {}\n", version()));
    BOOST_TEST(run_for_output("--list-devices").find(device{}.name()) != std::string::npos);
}

BOOST_AUTO_TEST_CASE(invalid_arguments_fail_before_measurement) {
    cv::imwrite(path("deep.png"), make_noise({64, 64}, CV_16UC1));
    check_fails("none.png", "none.png: No such file");
    check_fails(write_file("empty.png", ""), "empty.png: the file is empty");
    check_fails(write_file("text.png", "words"), "text.png: not an image");
    check_fails("deep.png " + write_file("cut.png", read_file("deep.png").substr(0, 999)),
                "truncated");
    check_fails("deep.png --output a.jpg", "a.jpg: this format would lose");
    check_fails("--output a.png", "exactly one image");
    check_fails("--plot none/a.png", "none/a.png");
    check_fails("--size 640", "'640' is not a size");
    check_fails("--size 2000000000x2000000000", "too large");
    check_fails("--route no-such-route", "staged");
    check_fails("--seconds nan", "--seconds must be finite and >= 0, got nan");
    check_fails("--size 8x8 --device no-such-device", device{}.name());
    check_fails("--siz 8x8", "--siz", 2);
    check_fails("--size", "--size", 2);
}

BOOST_AUTO_TEST_CASE(copy_that_omits_one_pixel_fails_verification) {
    const buffer_rings memory{device{}, make_noise({9, 1}, CV_8UC1)};
    transfer_benchmark suite{memory};
    image_results results{{"noise", memory.image}};
    const auto measure_copy = [&](std::string_view name, int pixel_count) {
        suite.add(transfer_type::down, name, memory.regions, memory.mats,
                  [=](const cv::Mat& source, const cv::Mat& target) {
                      source.colRange(0, pixel_count).copyTo(target.colRange(0, pixel_count));
                  });
        suite.measure(seconds{0}, results);
    };
    measure_copy("complete", 9);
    BOOST_CHECK_NO_THROW(require_verified({results}));
    measure_copy("short", 8);
    FERRY_CHECK_ERROR("wrong bytes from short (down, 9x1 mono8)", require_verified({results}));
}

BOOST_AUTO_TEST_SUITE_END()
