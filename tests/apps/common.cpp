#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "common/benchmark.hpp"
#include "common/plot.hpp"
#include "common/size.hpp"
#include "common/table.hpp"
#include "support/checks.hpp"

using namespace ferry::apps;

BOOST_AUTO_TEST_SUITE(common)

BOOST_AUTO_TEST_CASE(parse_size_accepts_only_two_positive_integers) {
    BOOST_TEST(parse_size("641x3") == cv::Size(641, 3));
    BOOST_TEST(parse_size("1X2") == cv::Size(1, 2));
    for (const char* text : {"", "x", "640", "640x", "x480", "0x4", "4x-4", "-4x-4", "4x4x4",
                             "4.5x4", " 4x4", "4294967297x1"}) {
        FERRY_CHECK_ERROR("is not a size", parse_size(text));
    }
}

BOOST_AUTO_TEST_CASE(table_aligns_text_left_and_numbers_right) {
    table listing{{"name", "us"}};
    BOOST_TEST(listing.empty());
    listing.add_row({"a", "100"});
    listing.add_row({"longer", "5"});
    BOOST_TEST(listing.to_text() ==
               "name     us\n"
               "------  ---\n"
               "a       100\n"
               "longer    5\n");
}

BOOST_AUTO_TEST_CASE(summarize_samples_ignores_outliers) {
    const timing summary = summarize_samples({1000, 4, 1, 5, 3});
    BOOST_TEST(summary.median_us == 4);
    BOOST_TEST(summary.spread == 0.5);
    BOOST_TEST(summarize_samples({1, 2}).median_us == 1.5);
    BOOST_TEST(summarize_samples({7}).spread == 0);
}

BOOST_AUTO_TEST_CASE(benchmark_interleaves_implementations) {
    std::string calls;
    benchmark suite;
    suite.add({"a", [&] { calls += 'a'; }});
    suite.add({"b", [&] { calls += 'b'; }});
    BOOST_TEST(calls == "ab");
    calls.clear();
    const std::vector<benchmark_result> results = suite.measure(seconds{0});
    BOOST_TEST(results.at(0).time.sample_count == std::ranges::count(calls, 'a'));
    BOOST_TEST(results.at(1).time.sample_count >= 3U);
    BOOST_TEST(calls.find('a') < calls.rfind('b'));
    BOOST_TEST(calls.find('b') < calls.rfind('a'));
}

BOOST_AUTO_TEST_CASE(benchmark_marks_wrong_results_and_omits_throwing_implementations) {
    benchmark suite;
    suite.add({.name = "wrong", .run = [] {}, .verify = [] { return verification{false, 7}; }});
    suite.try_add("broken",
                  [&] { suite.add({"broken", [] { throw std::runtime_error{"no kernel"}; }}); });
    const std::vector<benchmark_result> results = suite.measure(seconds{0});
    BOOST_TEST_REQUIRE(results.size() == 1U);
    BOOST_TEST(!results[0].verified);
    BOOST_TEST(results[0].error == 7);
    BOOST_TEST(suite.get_failures() == std::vector<std::string>{"broken: no kernel"});
}

BOOST_AUTO_TEST_CASE(benchmark_calls_finish_once_per_burst_or_group) {
    const auto get_burst_lengths = [](timing_mode mode, int calls_per_finish) {
        std::set<int> lengths;
        int pending_count = 0;
        benchmark suite;
        suite.add({.name = "counter",
                   .run = [&] { ++pending_count; },
                   .finish = [&] { lengths.insert(std::exchange(pending_count, 0)); },
                   .verify = [] { return verification{}; },
                   .calls_per_finish = calls_per_finish});
        std::ignore = suite.measure(seconds{0}, mode);
        BOOST_TEST(pending_count == 0);
        return lengths;
    };
    BOOST_TEST(get_burst_lengths(timing_mode::blocking, 0) == std::set{1});
    BOOST_TEST(get_burst_lengths(timing_mode::blocking, 5) == std::set{5});
    BOOST_TEST(get_burst_lengths(timing_mode::queued, 5) == std::set{5});
    BOOST_TEST(*get_burst_lengths(timing_mode::queued, 0).rbegin() > 1);
}

BOOST_AUTO_TEST_CASE(find_fastest_selects_among_results_with_one_name) {
    const std::vector<benchmark_result> results{
        {"a", true, 0, {3}}, {"b", true, 0, {1}}, {"a", true, 0, {2}}};
    BOOST_TEST(find_fastest(results, "a") == &results[2]);
    BOOST_TEST(find_fastest(results, "c") == nullptr);
}

BOOST_AUTO_TEST_CASE(line_chart_is_independent_of_point_order) {
    const auto draw_points = [](const std::vector<cv::Point2d>& points) {
        return draw_line_chart({"title", "x", "y", {{"line", points}}});
    };
    const cv::Mat rising = draw_points({{10, 1}, {100, 2}, {1000, 9}});
    BOOST_TEST(ferry::test::check_bytes_equal(draw_points({{1000, 9}, {10, 1}, {100, 2}}), rising));
    BOOST_TEST(cv::norm(draw_points({{10, 1}, {100, 5}, {1000, 9}}), rising) > 0);
    BOOST_TEST(draw_points({}).size() == rising.size());
    BOOST_TEST(draw_points({{1, 0}}).size() == rising.size());
}

BOOST_AUTO_TEST_SUITE_END()
