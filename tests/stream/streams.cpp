#include <future>

#include <ferry/copy.hpp>
#include <ferry/host_memory.hpp>
#include <ferry/memory_usage.hpp>

#include "reference/reference_check.hpp"
#include "stream/stream_fixture.hpp"
#include "support/process.hpp"
#include "support/threads.hpp"

namespace ferry::test {
namespace {

using call_counts = std::vector<int>;

std::function<void()> make_call_counter(int& call_count) {
    return [&call_count] { ++call_count; };
}

/// Returns true if `future` is not ready after 30 ms. A slow machine cannot cause a false failure.
bool is_blocked(const auto& future) {
    return future.wait_for(std::chrono::milliseconds{30}) == std::future_status::timeout;
}

void copy_buffers(const frame& input, const frame& output, compute::command_queue& queue,
                  const ticket& /*metadata*/) {
    for (int row = 0; row < input.size().height; ++row) {
        queue.enqueue_copy_buffer(input.buffer(), output.buffer(),
                                  input.offset() + row * input.pitch(),
                                  output.offset() + row * output.pitch(), input.size().width);
    }
}

stream::function make_blocked_copy_callback(const event_list& events) {
    return [event = events.front()](const frame& input, const frame& output,
                                    compute::command_queue& queue, const ticket& metadata) {
        queue.enqueue_barrier(compute::wait_list{event});
        copy_buffers(input, output, queue, metadata);
    };
}

void check_next_frame_error(stream& frame_stream, std::uint64_t tag,
                            std::string_view expected_text) {
    BOOST_CHECK_EXCEPTION(static_cast<void>(frame_stream.pop()), frame_error,
                          [&](const frame_error& exception) {
                              return exception.tag() == tag &&
                                     std::string_view{exception.what()}.contains(expected_text);
                          });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(streams, stream_fixture)

BOOST_AUTO_TEST_CASE(results_preserve_order_metadata_and_pixels) {
    for (const int depth : {1, 2, 4}) {
        stream frame_stream{brightness_plan, {.depth = depth}};
        std::vector<stream_result> results;
        for (std::uint64_t index = 0; index < 9; ++index) {
            if (frame_stream.full()) {
                results.push_back(frame_stream.pop().value());
            }
            BOOST_TEST(push_input(frame_stream, {.tag = 50 - index, .parameters = index}));
        }
        frame_stream.close();
        std::ranges::move(pop_all_results(frame_stream), std::back_inserter(results));
        BOOST_TEST_REQUIRE(results.size() == 9U);
        for (std::uint64_t index = 0; index < 9; ++index) {
            const stream_result& result = results[index];
            BOOST_TEST(result.ticket.tag == 50 - index);
            BOOST_TEST(std::any_cast<std::uint64_t>(result.ticket.parameters) == index);
            BOOST_TEST(check_bytes_equal(result.image, make_expected_output(50 - index)));
            BOOST_TEST(result.on_device.empty());
        }
    }
}

BOOST_AUTO_TEST_CASE(push_and_push_lent_match_plan_run, *skip_on_simulator()) {
    const plan nv12_plan{gpu, {convert(format::bgr8)}, format::nv12, size};
    for (const plan& test_plan : {brightness_plan, nv12_plan}) {
        const cv::Mat source = make_noise(test_plan.input().format.mat_size(size), CV_8UC1);
        cv::Mat expected;
        test_plan.run(source, expected);
        stream frame_stream{test_plan};
        const guarded_mat region{source, {.shift = 3, .padding = 5}};
        const guarded_mat aligned{source, {}};
        cv::Mat pinned = host_mat(gpu, source.size() + cv::Size{4, 2}, CV_8UC1);
        cv::Mat pinned_region = pinned({{1, 1}, source.size()});
        cv::Mat stream_image = frame_stream.lend();
        source.copyTo(pinned_region);
        source.copyTo(stream_image);
        for (const cv::Mat& image :
             {source, region.mat(), aligned.mat(), pinned_region, stream_image}) {
            BOOST_TEST(frame_stream.push(image, {.tag = 1}));
            BOOST_TEST(frame_stream.push_lent(image, {.tag = 2}));
            check_next_result(frame_stream, 1, expected);
            check_next_result(frame_stream, 2, expected);
            BOOST_TEST(check_bytes_equal(image, source));
        }
        BOOST_TEST(region.check_contents(source));
    }
}

BOOST_AUTO_TEST_CASE(push_copies_input, *skip_on_simulator()) {
    for (cv::Mat image : {cv::Mat{}, host_mat(gpu)}) {
        stream frame_stream{brightness_plan};
        for (std::uint64_t tag = 0; tag < 4; ++tag) {
            make_input(tag).copyTo(image);
            frame_stream.push(image, {.tag = tag});
            image.setTo(0);
        }
        for (std::uint64_t tag = 0; tag < 4; ++tag) {
            check_next_result(frame_stream, tag, make_expected_output(tag));
        }
    }
}

BOOST_AUTO_TEST_CASE(on_free_is_called_once_by_pop_or_destructor) {
    call_counts free_counts(4);
    cv::Mat retained_image;
    {
        stream frame_stream{brightness_plan};
        for (std::uint64_t tag = 0; tag < 3; ++tag) {
            push_input(frame_stream, {.tag = tag}, make_call_counter(free_counts[tag]));
        }
        BOOST_TEST(free_counts == call_counts({0, 0, 0, 0}));
        retained_image = frame_stream.pop().value().image;
        BOOST_TEST(free_counts == call_counts({1, 0, 0, 0}));
        frame_stream.close();
        BOOST_TEST(!push_input(frame_stream, {}, make_call_counter(free_counts[3])));
    }
    BOOST_TEST(free_counts == call_counts({1, 1, 1, 0}));
    BOOST_TEST(check_bytes_equal(retained_image, make_expected_output(0)));
}

BOOST_AUTO_TEST_CASE(move_assignment_transfers_in_flight_frames) {
    call_counts free_counts(2);
    stream first_stream{brightness_plan};
    stream second_stream{brightness_plan};
    push_input(first_stream, {.tag = 0}, make_call_counter(free_counts[0]));
    push_input(second_stream, {.tag = 1}, make_call_counter(free_counts[1]));
    first_stream = std::move(second_stream);
    check_next_result(first_stream, 1, make_expected_output(1));
    BOOST_TEST(free_counts == call_counts({1, 1}));
}

BOOST_AUTO_TEST_CASE(destructor_waits_for_device, *skip_on_simulator()) {
    int free_count = 0;
    std::unique_ptr<stream> frame_stream;
    std::future<void> destruction;
    blocking_user_event blocker{gpu};
    frame_stream =
        std::make_unique<stream>(make_stream(make_blocked_copy_callback(blocker.events())));
    push_input(*frame_stream, {}, make_call_counter(free_count));
    destruction = std::async(std::launch::async, [&] { frame_stream.reset(); });
    BOOST_TEST(is_blocked(destruction));
    blocker.complete();
    destruction.get();
    BOOST_TEST(free_count == 1);
}

BOOST_AUTO_TEST_CASE(try_pop_returns_only_completed_frames, *skip_on_simulator()) {
    std::unique_ptr<stream> frame_stream;
    blocking_user_event blocker{gpu};
    frame_stream =
        std::make_unique<stream>(make_stream(make_blocked_copy_callback(blocker.events())));
    BOOST_TEST(!frame_stream->try_pop().has_value());
    push_input(*frame_stream, {.tag = 3});
    BOOST_TEST(!frame_stream->try_pop().has_value());
    BOOST_TEST(!frame_stream->try_pop(std::chrono::milliseconds{2}).has_value());
    BOOST_TEST(frame_stream->get_in_flight_count() == 1);
    blocker.complete();
    const stream_result result = frame_stream->try_pop(std::chrono::nanoseconds::max()).value();
    BOOST_TEST(result.ticket.tag == 3U);
    BOOST_TEST(check_bytes_equal(result.image, make_input(3)));
}

BOOST_AUTO_TEST_CASE(try_pop_waits_for_a_push_and_ends_at_close, *skip_on_simulator()) {
    stream frame_stream{brightness_plan};
    const auto pop_without_limit = [&] {
        return frame_stream.try_pop(std::chrono::nanoseconds::max());
    };
    auto first = std::async(std::launch::async, pop_without_limit);
    BOOST_TEST(is_blocked(first));
    push_input(frame_stream, {.tag = 1});
    BOOST_TEST(check_bytes_equal(first.get().value().image, make_expected_output(1)));
    auto second = std::async(std::launch::async, pop_without_limit);
    BOOST_TEST(is_blocked(second));
    BOOST_TEST(!frame_stream.is_closed());
    frame_stream.close();
    BOOST_TEST(!second.get().has_value());
    BOOST_TEST(frame_stream.is_closed());
}

BOOST_AUTO_TEST_CASE(try_pop_reports_a_failed_frame) {
    stream frame_stream =
        make_stream([](const auto&...) { throw std::runtime_error{"callback failure"}; });
    push_input(frame_stream, {.tag = 5});
    FERRY_CHECK_ERROR("frame 5: callback failure", frame_stream.try_pop(std::chrono::hours{1}));
    BOOST_TEST(frame_stream.get_in_flight_count() == 0);
}

BOOST_AUTO_TEST_CASE(push_timeout_rejects_frame_without_freeing_it) {
    int free_count = 0;
    stream frame_stream{brightness_plan,
                        {.depth = 1, .push_timeout = std::chrono::milliseconds{1}}};
    BOOST_TEST(push_input(frame_stream, {.tag = 0}));
    BOOST_TEST(!push_input(frame_stream, {.tag = 1}, make_call_counter(free_count)));
    check_next_result(frame_stream, 0, make_expected_output(0));
    BOOST_TEST(push_input(frame_stream, {.tag = 2}));
    check_next_result(frame_stream, 2, make_expected_output(2));
    BOOST_TEST(free_count == 0);
}

BOOST_AUTO_TEST_CASE(push_blocks_while_stream_is_full, *skip_on_simulator()) {
    stream frame_stream{brightness_plan, {.depth = 2}};
    push_input(frame_stream, {.tag = 0});
    BOOST_TEST(!frame_stream.full());
    push_input(frame_stream, {.tag = 1});
    BOOST_TEST(frame_stream.full());
    auto third_push =
        std::async(std::launch::async, [&] { return push_input(frame_stream, {.tag = 2}); });
    BOOST_TEST(is_blocked(third_push));
    BOOST_TEST(frame_stream.get_in_flight_count() == 2);
    check_next_result(frame_stream, 0, make_expected_output(0));
    BOOST_TEST(third_push.get());
    check_next_result(frame_stream, 1, make_expected_output(1));
    check_next_result(frame_stream, 2, make_expected_output(2));
    BOOST_TEST(frame_stream.get_in_flight_count() == 0);
    BOOST_TEST(frame_stream.dropped() == 0U);
}

BOOST_AUTO_TEST_CASE(keep_newest_counts_and_frees_dropped_frames) {
    call_counts free_counts(20);
    stream frame_stream{brightness_plan, {.depth = 2, .overflow = when_full::keep_newest}};
    for (std::uint64_t tag = 0; tag < 20; ++tag) {
        BOOST_TEST(push_input(frame_stream, {.tag = tag}, make_call_counter(free_counts[tag])));
        BOOST_TEST(frame_stream.dropped() + frame_stream.get_in_flight_count() == tag + 1);
        BOOST_TEST(std::ranges::count(free_counts, 1) == static_cast<long>(frame_stream.dropped()));
    }
    frame_stream.close();
    const std::vector<stream_result> results = pop_all_results(frame_stream);
    BOOST_TEST_REQUIRE(!results.empty());
    BOOST_TEST(results.size() <= 3U);
    BOOST_TEST(results.size() + frame_stream.dropped() == 20U);
    BOOST_TEST(results.back().ticket.tag == 19U);
    for (const stream_result& result : results) {
        BOOST_TEST(check_bytes_equal(result.image, make_expected_output(result.ticket.tag)));
    }
    BOOST_TEST(free_counts == call_counts(20, 1));
}

BOOST_AUTO_TEST_CASE(keep_newest_defers_frame_while_device_is_busy, *skip_on_simulator()) {
    call_counts free_counts(6);
    std::unique_ptr<stream> frame_stream;
    blocking_user_event blocker{gpu};
    frame_stream =
        std::make_unique<stream>(make_stream(make_blocked_copy_callback(blocker.events()),
                                             {.depth = 2, .overflow = when_full::keep_newest}));
    for (std::uint64_t tag = 0; tag < 6; ++tag) {
        push_input(*frame_stream, {.tag = tag}, make_call_counter(free_counts[tag]));
    }
    BOOST_TEST(frame_stream->dropped() == 3U);
    BOOST_TEST(free_counts == call_counts({0, 0, 1, 1, 1, 0}));
    blocker.complete();
    for (const std::uint64_t tag : {0, 1, 5}) {
        check_next_result(*frame_stream, tag, make_input(tag));
    }
    BOOST_TEST(free_counts == call_counts(6, 1));
}

BOOST_AUTO_TEST_CASE(step_changes_apply_to_one_frame_only) {
    stream first_stream{brightness_plan};
    stream second_stream{brightness_plan};
    push_input(first_stream, {.tag = 0, .changes = {{0, scale(1.0, 20.0)}}});
    push_input(second_stream, {.tag = 1});
    push_input(second_stream, {.tag = 2, .changes = {{0, scale(1.0, 30.0)}}});
    push_input(first_stream, {.tag = 3});
    check_next_result(second_stream, 1, make_expected_output(1));
    check_next_result(second_stream, 2, make_expected_output(2, 30));
    check_next_result(first_stream, 0, make_expected_output(0, 20));
    check_next_result(first_stream, 3, make_expected_output(3));
}

BOOST_AUTO_TEST_CASE(callback_runs_kernel_with_ticket_parameters) {
    kernel add_kernel = make_add_kernel(gpu);
    stream frame_stream = make_stream([&](const frame& input, const frame& output,
                                          compute::command_queue& /*queue*/,
                                          const ticket& metadata) {
        add_kernel({size}, reads(input), writes(output), std::any_cast<int>(metadata.parameters));
    });
    push_input(frame_stream, {.tag = 0, .parameters = 3});
    push_input(frame_stream, {.tag = 1, .parameters = 200});
    check_next_result(frame_stream, 0, add_modulo_256(make_input(0), 3));
    check_next_result(frame_stream, 1, add_modulo_256(make_input(1), 200));
}

BOOST_AUTO_TEST_CASE(frame_retained_by_callback_is_invalidated) {
    frame previous;
    stream frame_stream =
        make_stream([&](const frame& input, const frame& output, compute::command_queue& /*queue*/,
                        const ticket& /*metadata*/) {
            copy(previous.empty() ? input : previous, output);
            previous = input;
        });
    push_input(frame_stream, {.tag = 0});
    push_input(frame_stream, {.tag = 1});
    check_next_result(frame_stream, 0, make_input(0));
    check_next_frame_error(frame_stream, 1, "binding was released");
}

BOOST_AUTO_TEST_CASE(results_on_device_returns_frames) {
    stream frame_stream{brightness_plan, {.depth = 1, .results_on_device = true}};
    std::vector<stream_result> results;
    for (std::uint64_t tag = 0; tag < 4; ++tag) {
        push_input(frame_stream, {.tag = tag});
        results.push_back(frame_stream.pop().value());
    }
    for (const stream_result& result : results) {
        BOOST_TEST(result.image.empty());
        BOOST_TEST(check_bytes_equal(read_raw_plane(result.on_device),
                                     make_expected_output(result.ticket.tag)));
    }
}

BOOST_AUTO_TEST_CASE(stream_rejects_invalid_images_and_depths) {
    int free_count = 0;
    {
        stream frame_stream{brightness_plan};
        for (const cv::Mat& image :
             {cv::Mat{}, make_constant_image({5, 3}, 0), make_noise(size, CV_8UC3)}) {
            BOOST_CHECK_THROW(frame_stream.push(image), error);
            BOOST_CHECK_THROW(frame_stream.push_lent(image, {}, make_call_counter(free_count)),
                              error);
        }
        BOOST_TEST(frame_stream.get_in_flight_count() == 0);
    }
    BOOST_TEST(free_count == 0);
    for (const int depth : {-1, 0, 1025}) {
        FERRY_CHECK_ERROR("depth", stream{brightness_plan, {.depth = depth}});
    }
}

BOOST_AUTO_TEST_CASE(callback_exception_fails_only_its_frame) {
    call_counts free_counts(3);
    stream frame_stream = make_stream([](const frame& input, const frame& output,
                                         compute::command_queue& queue, const ticket& metadata) {
        copy_buffers(input, output, queue, metadata);
        if (metadata.tag == 1) {
            throw std::runtime_error{"no pose"};
        }
    });
    for (std::uint64_t tag = 0; tag < 3; ++tag) {
        BOOST_TEST(push_input(frame_stream, {.tag = tag}, make_call_counter(free_counts[tag])));
    }
    check_next_result(frame_stream, 0, make_input(0));
    check_next_frame_error(frame_stream, 1, "no pose");
    BOOST_TEST(free_counts == call_counts({1, 1, 0}));
    check_next_result(frame_stream, 2, make_input(2));
}

BOOST_AUTO_TEST_CASE(invalid_step_change_fails_only_its_frame) {
    stream frame_stream{brightness_plan};
    push_input(frame_stream, {.tag = 0, .changes = {{9, scale(1.0, 20.0)}}});
    push_input(frame_stream, {.tag = 1, .changes = {{0, convert(format::bgr8)}}});
    push_input(frame_stream, {.tag = 2});
    check_next_frame_error(frame_stream, 0, "9");
    check_next_frame_error(frame_stream, 1, "steps[0]");
    check_next_result(frame_stream, 2, make_expected_output(2));
}

BOOST_AUTO_TEST_CASE(close_wakes_consumers_and_producers, *skip_on_simulator()) {
    stream empty_stream{brightness_plan};
    stream full_stream{brightness_plan, {.depth = 1}};
    push_input(full_stream, {.tag = 0});
    auto pop_result =
        std::async(std::launch::async, [&] { return empty_stream.pop().has_value(); });
    auto push_result =
        std::async(std::launch::async, [&] { return full_stream.push(make_input(1)); });
    BOOST_TEST(is_blocked(pop_result));
    BOOST_TEST(is_blocked(push_result));
    empty_stream.close();
    full_stream.close();
    BOOST_TEST(!pop_result.get());
    BOOST_TEST(!push_result.get());
    check_next_result(full_stream, 0, make_expected_output(0));
    BOOST_TEST(!full_stream.pop().has_value());
}

BOOST_AUTO_TEST_CASE(concurrent_streams_share_plan, *skip_on_simulator()) {
    constexpr std::uint64_t frame_count = 100;
    const auto results = run_in_parallel(2, [&](int index) {
        stream frame_stream{brightness_plan, {.depth = 3}};
        const auto push_frames = [&] {
            for (std::uint64_t tag = 0; tag < frame_count; ++tag) {
                frame_stream.push(make_input(tag),
                                  {.tag = tag, .changes = {{0, scale(1.0, 20.0 + index)}}});
            }
            frame_stream.close();
        };
        [[maybe_unused]] const auto producer = std::async(std::launch::async, push_frames);
        return pop_all_results(frame_stream);
    });
    for (int index = 0; index < 2; ++index) {
        BOOST_TEST_REQUIRE(results[index].size() == frame_count);
        for (std::uint64_t tag = 0; tag < frame_count; ++tag) {
            BOOST_TEST(results[index][tag].ticket.tag == tag);
            BOOST_TEST(check_bytes_equal(results[index][tag].image,
                                         make_expected_output(tag, 20 + index)));
        }
    }
}

BOOST_AUTO_TEST_CASE(memory_usage_is_bounded, *skip_on_simulator()) {
    stream frame_stream{brightness_plan};
    const cv::Mat image = make_input(0);
    const auto process_frames = [&](int iteration_count) {
        for (int iteration = 0; iteration < iteration_count; ++iteration) {
            frame_stream.push(image);
            frame_stream.push_lent(image);
            push_input(frame_stream, {.changes = {{0, scale(1.0, 1.0 + iteration % 200)}}});
            push_input(frame_stream, {});
            while (frame_stream.get_in_flight_count() > 0) {
                static_cast<void>(frame_stream.pop());
            }
        }
    };
    process_frames(is_exhaustive_run() ? 2'500 : 150);
    const memory_usage usage_before = memory_usage_of(gpu);
    const long resident_bytes_before = get_resident_bytes();
    process_frames(is_exhaustive_run() ? 25'000 : 500);
    const memory_usage usage_after = memory_usage_of(gpu);
    // The number of buffers in simultaneous use depends on timing, but not on the frame count.
    BOOST_TEST(usage_after.allocations <= usage_before.allocations + 2 * stream_options{}.depth);
    BOOST_TEST(usage_after.host_reserved == usage_before.host_reserved);
    if (is_exhaustive_run()) {
        BOOST_TEST(get_resident_bytes() - resident_bytes_before < 2 << 20);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
