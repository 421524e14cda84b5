#include <set>
#include <sstream>

#include <nlohmann/json.hpp>

#include <ferry/copy.hpp>
#include <ferry/mapping.hpp>
#include <ferry/timeline.hpp>
#include <ferry/transfer.hpp>

#include "stream/stream_fixture.hpp"

namespace ferry::test {
namespace {

struct timeline_fixture : stream_fixture {
    timeline_fixture() : stream_fixture{{.timeline = true}} {
        static_cast<void>(take_timeline(gpu));
    }

    std::size_t frame_bytes = size.area();
};

/// Returns the entries of `kind`, except the uploads of kernel constants.
std::vector<timeline_entry> find_entries(const timeline& recorded_timeline, activity kind) {
    std::vector<timeline_entry> matches;
    std::ranges::copy_if(
        recorded_timeline.entries, std::back_inserter(matches),
        [&](const timeline_entry& entry) { return entry.kind == kind && entry.name != "values"; });
    return matches;
}

timeline_entry get_single_entry(const timeline& recorded_timeline, activity kind) {
    const std::vector<timeline_entry> matches = find_entries(recorded_timeline, kind);
    BOOST_TEST_REQUIRE(matches.size() == 1U, matches.size() << " of " << to_string(kind));
    return matches.front();
}

timeline_entry make_entry(activity kind, double start_us, double duration_us) {
    return {kind, "part", static_cast<int>(kind), 1000, start_us, duration_us};
}

std::string format_summary(const std::vector<timeline_entry>& entries) {
    return timeline{.device_name = "device", .entries = entries}.summary();
}

/// Checks that one line of `text` contains both `first_text` and `second_text`.
assertion_result check_line_contains(const std::string& text, std::string_view first_text,
                                     std::string_view second_text) {
    std::istringstream lines{text};
    for (std::string line; std::getline(lines, line);) {
        if (line.contains(first_text) && line.contains(second_text)) {
            return true;
        }
    }
    assertion_result result{false};
    result.message() << "no line has " << first_text << " and " << second_text << " in\n" << text;
    return result;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(timelines)

BOOST_FIXTURE_TEST_CASE(profiling_is_disabled_by_default, device_fixture) {
    FERRY_CHECK_ERROR("timeline", take_timeline(gpu));
    BOOST_TEST((gpu.queue().get_properties() & CL_QUEUE_PROFILING_ENABLE) == 0U);
}

BOOST_FIXTURE_TEST_CASE(transfer_records_one_entry_with_route_name, timeline_fixture,
                        *skip_on_simulator()) {
    const frame target{gpu, format::mono8, size};
    const auto check_recorded = [&](activity kind, route method) {
        const timeline_entry entry = get_single_entry(take_timeline(gpu), kind);
        BOOST_TEST(entry.name == to_string(method));
        BOOST_TEST(entry.bytes == frame_bytes);
    };
    for (const route method : get_routes(direction::up)) {
        upload(make_input(0), target, {.via = method});
        check_recorded(activity::upload, method);
    }
    for (const route method : get_routes(direction::down)) {
        BOOST_TEST(check_bytes_equal(download(target, {.via = method}), make_input(0)));
        check_recorded(activity::download, method);
    }
}

BOOST_FIXTURE_TEST_CASE(kernels_copies_and_mappings_are_recorded_once, timeline_fixture) {
    const frame source = make_raw_frame(gpu, make_input(0));
    const frame target{gpu, format::mono8, size};
    make_add_kernel(gpu)({size}, reads(source), writes(target), 1);
    copy(target, source);
    BOOST_TEST(
        check_bytes_equal(mapping{source, access::read}.mat(), add_modulo_256(make_input(0), 1)));

    const timeline recorded_timeline = take_timeline(gpu);
    BOOST_TEST(recorded_timeline.device_name == gpu.name());
    BOOST_TEST(recorded_timeline.dropped_entry_count == 0U);
    const timeline_entry kernel_entry = get_single_entry(recorded_timeline, activity::kernel);
    BOOST_TEST(kernel_entry.name == "add");
    BOOST_TEST(kernel_entry.bytes == 2 * frame_bytes);
    BOOST_TEST(kernel_entry.queue == 0);
    BOOST_TEST(get_single_entry(recorded_timeline, activity::copy).name == "frame");
    const std::vector<timeline_entry> mappings = find_entries(recorded_timeline, activity::mapping);
    BOOST_TEST_REQUIRE(mappings.size() == 2U);
    BOOST_TEST(mappings[0].name == "map");
    BOOST_TEST(mappings[1].name == "unmap");
    BOOST_TEST(recorded_timeline.entries.front().start_us == 0);
    BOOST_TEST(std::ranges::is_sorted(recorded_timeline.entries, {}, &timeline_entry::start_us));
    BOOST_TEST(take_timeline(gpu).entries.empty());
}

BOOST_FIXTURE_TEST_CASE(stream_uses_three_queues_unless_zero_copy, timeline_fixture) {
    stream frame_stream{brightness_plan};
    for (std::uint64_t tag = 0; tag < 3; ++tag) {
        push_input(frame_stream, {.tag = tag});
    }
    frame_stream.close();
    BOOST_TEST(pop_all_results(frame_stream).size() == 3U);

    const timeline recorded_timeline = take_timeline(gpu);
    const bool has_unified_memory = gpu.info().unified_memory;
    std::set<int> queues;
    for (const activity kind : {activity::upload, activity::kernel, activity::download}) {
        const bool is_kernel = kind == activity::kernel;
        const std::vector<timeline_entry> matches = find_entries(recorded_timeline, kind);
        BOOST_TEST(matches.size() == (is_kernel || !has_unified_memory ? 3U : 0U));
        for (const timeline_entry& entry : matches) {
            BOOST_TEST((entry.name == "pass") == is_kernel);
            BOOST_TEST(entry.bytes == (is_kernel ? 2 : 1) * frame_bytes);
            queues.insert(entry.queue);
        }
    }
    BOOST_TEST(queues.size() == (has_unified_memory ? 1U : 3U));
}

BOOST_AUTO_TEST_CASE(chrome_trace_escapes_special_characters) {
    const std::string special_characters = "a \"b\" \\ \n\t\x01 {} \xc3\xa9";
    timeline recorded_timeline{.device_name = special_characters, .entries = {}};
    const auto parse_trace_events = [&] {
        std::ostringstream text;
        recorded_timeline.write_chrome_trace(text);
        return nlohmann::json::parse(text.str()).at("traceEvents");
    };
    BOOST_TEST(parse_trace_events().is_array());

    recorded_timeline.entries = {{activity::kernel, special_characters, 0, 12, 0, 2.5},
                                 {activity::upload, "pinned", 1, 34, 123456789.25, 4}};
    std::vector<nlohmann::json> spans;
    std::ranges::copy_if(parse_trace_events(), std::back_inserter(spans),
                         [](const nlohmann::json& event) { return event.at("ph") == "X"; });
    BOOST_TEST_REQUIRE(spans.size() == 2U);
    BOOST_TEST(spans[0].at("name").get<std::string>().find(special_characters) !=
               std::string::npos);
    BOOST_TEST(spans[0].at("dur").get<double>() == 2.5);
    BOOST_TEST(spans[1].at("ts").get<double>() == 123456789.25);
    BOOST_TEST(spans[1].at("args").at("bytes").get<int>() == 34);
    BOOST_TEST(spans[0].at("tid").dump() != spans[1].at("tid").dump());
}

BOOST_AUTO_TEST_CASE(summary_reports_busiest_activity) {
    const std::string text = format_summary({make_entry(activity::upload, 0, 500),
                                             make_entry(activity::kernel, 100, 200),
                                             make_entry(activity::download, 200, 800)});
    BOOST_TEST(check_line_contains(text, "Bottleneck", "download"));
    BOOST_TEST(check_line_contains(text, "upload", "50"));
    BOOST_TEST(check_line_contains(text, "kernel", "20"));
    BOOST_TEST(check_line_contains(text, "download", "80"));
}

BOOST_AUTO_TEST_CASE(summary_counts_overlapping_entries_once) {
    const timeline_entry upload_entry = make_entry(activity::upload, 0, 400);
    BOOST_TEST(check_line_contains(
        format_summary({upload_entry, upload_entry, make_entry(activity::kernel, 400, 600)}),
        "Bottleneck", "kernel"));
}

BOOST_AUTO_TEST_CASE(summary_reports_host_bottleneck_for_idle_device) {
    BOOST_TEST(check_line_contains(format_summary({make_entry(activity::kernel, 0, 100),
                                                   make_entry(activity::kernel, 900, 100)}),
                                   "Bottleneck", "host"));
    BOOST_TEST(format_summary({}).find("nan") == std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
