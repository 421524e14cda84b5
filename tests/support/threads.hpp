#pragma once

#include <future>
#include <latch>
#include <type_traits>
#include <vector>

namespace ferry::test {

/// Calls `function(index)` on `count` threads that start together, and returns the results. Assert
/// on them afterwards, since Boost.Test's assertions are not thread-safe.
template <class Function>
[[nodiscard]] auto run_in_parallel(int count, const Function& function) {
    using result = std::invoke_result_t<Function, int>;
    std::latch start{count};
    std::vector<std::future<result>> threads;
    threads.reserve(count);
    for (int index = 0; index < count; ++index) {
        threads.push_back(std::async(std::launch::async, [&, index] {
            start.arrive_and_wait();
            return function(index);
        }));
    }
    std::vector<result> results;
    results.reserve(count);
    for (std::future<result>& thread : threads) {
        results.push_back(thread.get());
    }
    return results;
}

}  // namespace ferry::test
