// Compares randomly generated pipelines with the reference.

#include "steps/step_generator.hpp"

namespace ferry::test {

BOOST_AUTO_TEST_CASE(random_pipelines_match_reference) {
    for (int seed = 0; seed < select_for_simulator(is_exhaustive_run() ? 200 : 8, 2); ++seed) {
        const int lanes = lane_widths[seed % 4];
        BOOST_TEST_INFO_SCOPE(lanes << " lanes, seed " << seed);
        const device gpu = open_device_with_lanes(lanes);
        random_parameters random{seed};
        for (int iteration = 0; iteration < select_for_simulator(5, 1); ++iteration) {
            step_generator generator{seed, random};
            reference_pipeline reference = generator.make_input();
            generator.select_interpolation();
            generator.add_steps(reference, 3, 6);
            BOOST_TEST(check_against_reference(gpu, reference, random.get_generator()));
        }
    }
}

}  // namespace ferry::test
