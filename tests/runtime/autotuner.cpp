#include "runtime/autotuner.hpp"

#include <array>

#include <boost/test/unit_test.hpp>

namespace ferry::test {
namespace {

constexpr std::array candidates{0, 1, 2};

/// Runs one round, in which candidate `index` takes `microseconds[index]`. Returns the number of
/// operations of each candidate.
std::array<int, 3> run_round(detail::autotuner<int>& tuner, std::array<double, 3> microseconds) {
    std::array<int, 3> counts{};
    while (!tuner.is_converged()) {
        const int index = tuner.get_next_candidate();
        ++counts.at(index);
        tuner.add_sample(index, 1e-6 * microseconds.at(index));
    }
    return counts;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(autotuner_rounds)

BOOST_AUTO_TEST_CASE(fastest_candidate_wins_and_slow_one_stops_early) {
    detail::autotuner<int> tuner{candidates, 10};
    const std::array counts = run_round(tuner, {10, 9, 30});
    BOOST_TEST(tuner.get_next_candidate() == 1);
    BOOST_TEST(counts[2] < counts[1]);
}

BOOST_AUTO_TEST_CASE(later_round_replaces_the_result) {
    detail::autotuner<int> tuner{candidates, 10};
    run_round(tuner, {10, 9, 30});
    for (int count = 0; count < 10; ++count) {
        BOOST_TEST(tuner.is_converged());
        tuner.count_untimed_operation();
    }
    run_round(tuner, {10, 9, 8});
    BOOST_TEST(tuner.get_next_candidate() == 2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
