// The steps that combine several input frames into one image.

#include <ferry/merges.hpp>

#include "operations/float_parameters.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;
using detail::make_single_stage_step;

namespace {

/// Returns `count`, the length of the argument `name`. Throws unless a merge can have that many
/// inputs.
int check_input_count(std::string_view step_name, std::string_view name, std::size_t count) {
    if (count < 2 || count > max_merged_frames) {
        fail("{}: {} must have 2 to {} elements, got {}", step_name, name, max_merged_frames,
             count);
    }
    return static_cast<int>(count);
}

stage make_merge_stage(const image_spec& input, int input_count, std::string code,
                       std::string finish) {
    if (input.format.order == layout::xyzrgb) {
        fail("the input must not be colored points, whose packed color cannot be merged");
    }
    return {.type = stage::kind::merge,
            .output = input,
            .code = std::move(code),
            .input_count = input_count,
            .finish = std::move(finish)};
}

void reject_depth_input(const image_spec& input) {
    if (input.format.order == layout::depth) {
        fail("the input must not be a depth image, whose distances cannot be blended");
    }
}

}  // namespace

step blend(const std::vector<double>& weights, const channel_values& offset) {
    const int input_count = check_input_count("blend", "weights", weights.size());
    return make_single_stage_step("blend", [input_count, offsets = offset.with_alpha(0),
                                            float_weights = detail::to_finite_floats(
                                                "weights", weights)](const image_spec& input) {
        reject_depth_input(input);
        stage sum = make_merge_stage(input, input_count,
                                     "    EACH_CHANNEL(i, channels) merged[i] += weight * c[i];",
                                     "    EACH_CHANNEL(i, channels) c[i] = merged[i] + offset[i];");
        sum.parameters = {{"weight", {float_weights.at(input.frame)}}, {"offset", offsets}};
        return sum;
    });
}

step absolute_difference() {
    return make_single_stage_step("absolute_difference", [](const image_spec& input) {
        const bool is_depth = input.format.order == layout::depth;
        stage difference = make_merge_stage(
            input, 2,
            std::format(R"(
    EACH_CHANNEL(i, channels) merged[i] = {} - merged[i];
    EACH_CHANNEL(i, ferry_is_integral ? 0 : channels) merged[4] += relative_error * vabs(c[i]);)",
                        is_depth ? "((c[0] > 0.0f) & (c[0] < INFINITY) ? c[0] : NAN)" : "c[i]"),
            R"(    EACH_CHANNEL(i, channels) {
        // A difference that is an integer except for the inputs' rounding errors becomes one.
        const real exact = vabs(merged[i]), nearest = vround(exact);
        c[i] = ferry_is_integral ? exact : vabs(exact - nearest) < merged[4] ? nearest : exact;
    })");
        difference.parameters = {{"relative_error", {static_cast<float>(input.rounding_error)}}};
        difference.keeps_range = !is_depth;
        if (is_depth) {  // In a depth format, a difference of 0 would be a missing reading.
            difference.output.format = format::mono32f;
        }
        difference.ignores_channels = true;
        return difference;
    });
}

step per_frame(std::vector<step> alternatives) {
    const int input_count = check_input_count("per_frame", "alternatives", alternatives.size());
    std::string name = alternatives.front().name;
    return {std::move(name),
            [input_count, alternatives = std::move(alternatives)](const image_spec& input) {
                if (input.frame >= input_count || !alternatives[input.frame].fit) {
                    fail("alternatives has no step for frame {}, expected one for each input",
                         input.frame);
                }
                std::vector<stage> stages = alternatives[input.frame].fit(input);
                for (stage& alternative_stage : stages) {
                    if (alternative_stage.input_count <= 1) {
                        alternative_stage.input_count = input_count;
                    }
                }
                return stages;
            }};
}

step surround_view(const std::vector<placed_camera>& cameras, const ground_grid& ground,
                   const channel_values& fill) {
    const int input_count = check_input_count("surround_view", "cameras", cameras.size());
    return {"surround_view", [=](const image_spec& input) {
                reject_depth_input(input);
                const auto& [calibration, camera_pose] = cameras.at(input.frame);
                std::vector<stage> stages =
                    ground_view(calibration, camera_pose, ground).fit(input);
                // `merged[4]` accumulates the sum of the weights.
                stage weighted_mean = make_merge_stage(stages.back().output, input_count, R"(
    const real weight = vmin(vmin(vmax(x, 0.0f), max_position[0] - x),
                                vmin(vmax(y, 0.0f), max_position[1] - y));
    const mask is_visible = weight > 0.0f;
    EACH_CHANNEL(i, channels) merged[i] += is_visible ? weight * c[i] : 0.0f;
    merged[4] += is_visible ? weight : 0.0f;)",
                                                       R"(
    const real normalization = 1.0f / merged[4];
    EACH_CHANNEL(i, channels) c[i] = merged[4] > 0.0f ? merged[i] * normalization : fill[i];)");
                const cv::Size2f max_position = input.size - cv::Size{1, 1};
                weighted_mean.parameters = {
                    {"max_position", {max_position.width, max_position.height}},
                    {"fill", fill.with_alpha(detail::get_white_level(input.format.depth))}};
                weighted_mean.skips_fill = true;
                stages.push_back(std::move(weighted_mean));
                return stages;
            }};
}

}  // namespace ferry
