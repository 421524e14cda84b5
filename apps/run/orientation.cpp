#include "run/orientation.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <ferry/warps.hpp>

namespace ferry::apps {

video::orientation decode_exif_orientation(int code) {
    constexpr std::array<video::orientation, 8> transforms{{{false, 0},
                                                            {true, 0},
                                                            {false, 180},
                                                            {true, 180},
                                                            {true, 270},
                                                            {false, 90},
                                                            {true, 90},
                                                            {false, 270}}};
    video::orientation result = transforms.at(code - 1);
    result.is_from_exif = code != 1;
    return result;
}

pipeline make_orientation_steps(const video::orientation& transform) {
    pipeline steps;
    if (transform.is_mirrored) {
        steps.push_back(flip(flip_axis::horizontal));
    }
    if (transform.clockwise_degrees != 0) {
        steps.push_back(rotate(transform.clockwise_degrees));
    }
    return steps;
}

step apply_to_stored_pixels(const step& inner, const video::orientation& transform) {
    // A transform that mirrors is its own inverse.
    pipeline steps = make_orientation_steps(
        transform.is_mirrored ? transform
                              : video::orientation{false, -transform.clockwise_degrees});
    steps.push_back(inner);
    std::ranges::copy(make_orientation_steps(transform), std::back_inserter(steps));
    return {inner.name, [steps](const image_spec& input) {
                std::vector<stage> stages;
                for (const step& next : steps) {
                    std::ranges::move(next.fit(stages.empty() ? input : stages.back().output),
                                      std::back_inserter(stages));
                }
                return stages;
            }};
}

}  // namespace ferry::apps
