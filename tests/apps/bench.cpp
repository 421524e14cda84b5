#include <cmath>
#include <map>
#include <regex>
#include <set>

#include <nlohmann/json.hpp>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgcodecs.hpp>

#include <ferry/device.hpp>

#include "apps/command_line.hpp"

namespace {

struct bench_fixture : ferry::test::command_line {
    bench_fixture() : command_line{FERRY_BENCH} {}

    [[nodiscard]] static std::set<std::string> get_job_names(const nlohmann::json& report) {
        std::set<std::string> names;
        for (const auto& row : report.at("rows")) {
            names.insert(row.at("job").get<std::string>());
        }
        return names;
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(ferry_bench, bench_fixture)

BOOST_AUTO_TEST_CASE(json_report_lists_each_interface_sorted_by_speedup) {
    const auto report = nlohmann::json::parse(run_for_output(
        "--json --size 66x38 --peers mat --filter '^undistort(-host|-stream-lent|-run)?$' "
        "--plot lead.png"));
    BOOST_TEST(report.at("device").get<std::string>() == ferry::device{}.name());
    const std::set<std::string> expected{"undistort", "undistort-host", "undistort-stream-lent",
                                         "undistort-run"};
    BOOST_TEST(get_job_names(report) == expected);
    std::vector<double> speedups;
    for (const auto& row : report.at("rows")) {
        BOOST_TEST(row.at("size").get<std::string>() == "66x38");
        BOOST_TEST(row.at("floor_us").get<double>() > 0);
        double best_peer_us = row.at("peers").at("cv::Mat").get<double>();
        for (const auto& time : row.at("peers")) {
            best_peer_us = std::min(best_peer_us, time.get<double>());
        }
        speedups.push_back(best_peer_us / row.at("ferry_us").get<double>());
    }
    BOOST_TEST(std::ranges::is_sorted(speedups));
    BOOST_TEST(!cv::imread(path("lead.png")).empty());
}

BOOST_AUTO_TEST_CASE(umat_peer_is_omitted_on_host_fallback,
                     *boost::unit_test::precondition([](auto) { return cv::ocl::haveOpenCL(); })) {
    // OpenCV has no kernel for cv::transform.
    const auto report = nlohmann::json::parse(
        run_for_output("--json --size 64x64 --peers umat --filter '^(copy|colour-matrix)$'"));
    BOOST_TEST(report.at("rows").size() == 2);
    for (const auto& row : report.at("rows")) {
        BOOST_TEST(row.at("peers").contains("cv::UMat") == (row.at("job") == "copy"));
    }
}

BOOST_AUTO_TEST_CASE(targets_and_growth_match_measured_times) {
    const auto report = nlohmann::json::parse(run_for_output(
        "--json --size 64x64,1080p,1920x2160 --peers mat --filter '^(sum|compact)$'"));
    BOOST_TEST(report.at("rows").size() == 6);
    std::map<std::string, double> times;
    for (const auto& row : report.at("rows")) {
        const std::string job = row.at("job");
        const std::string size = row.at("size");
        times[job + size] = row.at("ferry_us");
        const double target = row.at("target_us");
        if (size == "64x64") {
            BOOST_TEST(target == row.at("floor_us").get<double>() + 5);
        } else if (ferry::device{}.info().kind == ferry::device_kind::cpu) {
            const auto& peers = row.at("peers");
            BOOST_TEST(target == (job == "sum" ? peers.at("cv::Mat").get<double>()
                                               : peers.at("C++").get<double>() / 2));
        }
    }
    BOOST_TEST(report.at("growth").size() == 2);
    for (const auto& growth : report.at("growth")) {
        const std::string job = growth.at("job");
        BOOST_TEST(growth.at("work").get<double>() == 2);
        BOOST_TEST(growth.at("time").get<double>() ==
                   times.at(job + "1920x2160") / times.at(job + "1920x1080"));
    }
}

BOOST_AUTO_TEST_CASE(failed_row_sets_exit_status_and_keeps_other_rows) {
    // The copy has no ferry-run in its directory, so the `run` row fails.
    BOOST_TEST(run_shell("cp \"$program\" . && ./ferry-bench --seconds 0 --markdown --size 66x38 "
                         "--peers none --filter '^(undistort-run|copy)$'") == 1);
    BOOST_TEST(read_file("out").find("\n| copy | 66x38 | ") != std::string::npos, read_file("out"));
    BOOST_TEST(read_file("out").find("Failed: undistort-run 66x38") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(check_option_reports_row_count) {
    const std::string text =
        run_for_output("--check --size 66x38 --peers mat --filter '^(copy|sobel)$'");
    BOOST_TEST(text.ends_with(": 2. Results wrong or failed: 0.\n"), text);
}

BOOST_AUTO_TEST_CASE(summary_has_geometric_mean_of_speedups) {
    const std::string text =
        run_for_output("--size 1280x720 --interfaces frame --peers mat --filter '^(box-5|sobel)$'");
    std::smatch match;
    const std::regex summary{R"(cv::Mat +1280x720 +2 +(\S+) +\S+ (\S+) +\S+ (\S+)\n)"};
    BOOST_TEST_REQUIRE(std::regex_search(text, match, summary), text);
    const double mean = std::stod(match[1]);
    const double worst = std::stod(match[2]);
    const double best = std::stod(match[3]);
    // Each figure is rounded to two decimals.
    BOOST_TEST(mean + 0.005 >=
               std::sqrt(std::max(worst - 0.005, 0.0) * std::max(best - 0.005, 0.0)));
    BOOST_TEST(mean - 0.005 <= std::sqrt((worst + 0.005) * (best + 0.005)));
    BOOST_TEST(worst <= best);
}

BOOST_AUTO_TEST_CASE(three_outputs_job_matches_opencv) {
    const std::string text =
        run_for_output("--check --size 320x180 --peers mat --filter three-outputs");
    BOOST_TEST(text.ends_with(": 1. Results wrong or failed: 0.\n"), text);
}

#ifdef FERRY_VIDEO
BOOST_AUTO_TEST_CASE(video_rows_match_ffmpeg) {
    const std::string text = run_for_output("--check --size 320x180 --interfaces video,video-pipe");
    BOOST_TEST(text.ends_with(": 2. Results wrong or failed: 0.\n"), text);
}

BOOST_AUTO_TEST_CASE(ferry_run_that_writes_no_output_fails_verification) {
    BOOST_TEST(run_shell("cp \"$program\" . && ln -s /bin/true ferry-run && ./ferry-bench --check "
                         "--size 66x38 --peers none --interfaces video") == 1);
    BOOST_TEST(read_file("err").find("undistort-video 66x38: ferry: ") != std::string::npos,
               read_file("err"));
}
#endif

BOOST_AUTO_TEST_CASE(list_option_applies_filter_size_and_interfaces) {
    BOOST_TEST(run_for_output("--list --filter '^from-nv12' --size 4K,1241x376") ==
               "from-nv12 3840x2160\nfrom-nv12 1240x376\n");
    BOOST_TEST(
        run_for_output("--list --filter '^(crops|median-3)' --size vga --interfaces host,run") ==
        "median-3-host 640x480\nmedian-3-run 640x480\n");
}

BOOST_AUTO_TEST_CASE(all_interfaces_omit_run_for_inputs_that_jpeg_cannot_hold) {
    const std::string text = run_for_output("--list --interfaces all --size vga");
    BOOST_TEST(text.contains("\nto-grey-run 640x480\n"));
    BOOST_TEST(text.contains("\nfrom-bayer-host 640x480\n"));
    BOOST_TEST(!text.contains("from-bayer-run"));
}

BOOST_AUTO_TEST_CASE(invalid_options_are_rejected) {
    check_fails("--filter nothing", "matches no row");
    check_fails("--size 33x7", "from 32 to 8192");
    check_fails("--interfaces post", "--interfaces is 'post', expected one of");
    check_fails("--peers ipp", "--peers is 'ipp', expected one of");
}

BOOST_AUTO_TEST_SUITE_END()
