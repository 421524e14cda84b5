// Concurrency of the program cache. The tests synchronize with futures and latches. Their timeout
// only turns a deadlock into a failure.

#include "runtime/program_cache.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <latch>

#include <ferry/error.hpp>

#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/threads.hpp"

namespace ferry::test {
namespace {

constexpr std::chrono::seconds deadlock_timeout{60};

struct program_cache_fixture : device_fixture {
    /// Stands in for a compilation: returns a new program without building it.
    compute::program build_stub() {
        ++build_count;
        return compute::program::create_with_source("kernel void no_op() {}", gpu.context());
    }

    compute::program get_stub(const std::string& source, const std::string& options = {}) {
        return cache.get_or_build({source, options}, [this] { return build_stub(); });
    }

    detail::program_cache cache{gpu.state()};
    std::atomic<int> build_count = 0;
};

/// A service whose constructor waits for another thread to use the program cache.
struct blocking_service {
    explicit blocking_service(detail::device_state& device)
        : lookup{std::async(std::launch::async,
                            [&device] { device.get_service<detail::program_cache>(); })},
          status{lookup.wait_for(deadlock_timeout)} {}

    std::future<void> lookup;
    std::future_status status;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(program_cache, program_cache_fixture)

BOOST_AUTO_TEST_CASE(key_consists_of_source_and_options) {
    const compute::program program = get_stub("first");
    BOOST_TEST(get_stub("first").get() == program.get());
    BOOST_TEST(get_stub("first", "-w").get() != program.get());
    BOOST_TEST(get_stub("second").get() != program.get());
    BOOST_TEST(build_count == 3);
}

BOOST_AUTO_TEST_CASE(different_programs_build_concurrently, *skip_on_simulator()) {
    std::future<compute::program> second_build;
    std::ignore = cache.get_or_build({"first", ""}, [&] {
        second_build = std::async(std::launch::async, [&] { return get_stub("second"); });
        BOOST_TEST((second_build.wait_for(deadlock_timeout) == std::future_status::ready));
        return build_stub();
    });
    BOOST_TEST(second_build.get().get() == get_stub("second").get());
    BOOST_TEST(build_count == 2);
}

BOOST_AUTO_TEST_CASE(concurrent_requests_share_one_build, *skip_on_simulator()) {
    constexpr int thread_count = 8;
    std::latch requests{thread_count};
    const std::vector<compute::program> programs = run_in_parallel(thread_count, [&](int) {
        requests.count_down();
        return cache.get_or_build({"shared", ""}, [&] {
            requests.wait();
            return build_stub();
        });
    });
    BOOST_TEST(build_count == 1);
    for (const compute::program& program : programs) {
        BOOST_TEST(program.get() == get_stub("shared").get());
    }
}

BOOST_AUTO_TEST_CASE(failed_build_is_retried) {
    const auto fail_build = []() -> compute::program { throw error{"simulated build failure"}; };
    FERRY_CHECK_ERROR("simulated", cache.get_or_build({"source", ""}, fail_build));
    BOOST_TEST(get_stub("source").get() != nullptr);
    BOOST_CHECK_NO_THROW(std::ignore = cache.get_or_build({"source", ""}, fail_build));
    BOOST_TEST(build_count == 1);
}

BOOST_AUTO_TEST_CASE(eviction_spares_build_in_progress) {
    const compute::program idle = get_stub("idle");
    const compute::program in_progress = cache.get_or_build({"in progress", ""}, [&] {
        for (std::size_t index = 0; index < detail::program_cache::capacity; ++index) {
            get_stub(std::to_string(index));
        }
        return build_stub();
    });
    BOOST_TEST(get_stub("in progress").get() == in_progress.get());
    BOOST_TEST(get_stub("idle").get() != idle.get());
}

// A service may compile a program in its constructor.
BOOST_AUTO_TEST_CASE(service_constructor_does_not_block_cache, *skip_on_simulator()) {
    BOOST_TEST((gpu.state().get_service<blocking_service>().status == std::future_status::ready));
}

BOOST_AUTO_TEST_CASE(threads_compile_with_real_driver, *skip_on_simulator()) {
    const std::vector<compute::program> programs = run_in_parallel(4, [&](int index) {
        return detail::build_program(gpu.state(),
                                     "kernel void store(global int* target) { *target = VALUE; }",
                                     "-DVALUE=" + std::to_string(index % 2));
    });
    BOOST_TEST(programs[0].get() == programs[2].get());
    BOOST_TEST(programs[1].get() == programs[3].get());
    BOOST_TEST(programs[0].get() != programs[1].get());
    for (const compute::program& program : programs) {
        BOOST_TEST(program.create_kernel("store").arity() == 1U);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
