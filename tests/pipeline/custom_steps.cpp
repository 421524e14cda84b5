// Tests user-defined steps: point_step(), warp_step() and steps built from stages.

#include "mock/opencl_mock.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

step make_tint_step(float amount) {
    return point_step("tint", "pixel.xyz = mix(pixel.xyz, vload3(0, color), amount);",
                      {{"color", {255, 128, 0}}, {"amount", {amount}}});
}

/// Returns a step that consists of `prototype`, with its output set to the step's input.
step make_single_stage_step(const std::string& name, const stage& prototype) {
    return {name, [prototype](const image_spec& input) {
                stage result = prototype;
                result.output = input;
                return std::vector{result};
            }};
}

struct row_fixture : device_fixture {
    cv::Mat row = make_row<float>({1, 2, 3, 4, 5});

    [[nodiscard]] cv::Mat run_on_row(const pipeline& steps) const {
        return run_on_host(gpu, steps, row);
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(custom_steps, row_fixture)

BOOST_AUTO_TEST_CASE(documented_steps_fuse_and_update_without_rebuild) {
    const cv::Mat image = make_random_image(format::bgr8, {19, 8});
    const step ripple =
        warp_step("ripple", "position.x += height * sin(position.y / 10);", {{"height", {4}}});
    const step negate{
        "negate", [](const image_spec& input) {
            return std::vector{
                stage{.output = input, .code = "EACH_CHANNEL(i, channels) c[i] = 255.0f - c[i];"}};
        }};
    const auto make_reference = [&](double amount) {
        return reference_pipeline{format::bgr8, {image}}
            .append_warp(ripple, image.size(),
                         [](cv::Point2d position) {
                             return cv::Point2d{position.x + 4 * std::sin(position.y / 10),
                                                position.y};
                         })
            .scale(1 - amount, {255 * amount, 128 * amount, 0})
            .scale(-1, 255);
    };
    plan effects{gpu, {ripple, make_tint_step(0.25F), negate}, format::bgr8, image.size()};
    BOOST_TEST(effects.passes().size() == 1);
    BOOST_TEST(make_reference(0.25).check_output({run_on_host(effects, image)}));
    BOOST_TEST(count_driver_calls([&] { effects.update(1, make_tint_step(0.75F)); }).build_count ==
               0);
    BOOST_TEST(make_reference(0.75).check_output({run_on_host(effects, image)}));
    FERRY_CHECK_ERROR("'ripple' has no to_input", effects.to_source(cv::Point2d{}));
}

BOOST_AUTO_TEST_CASE(warp_step_uses_size_sampling_and_to_input_options) {
    const step subsample = warp_step(
        "subsample", "position.x = position.x * 2 + 0.25f;", {},
        {cv::Size{4, 1}, {interpolation::nearest, border::constant, 9}, [](cv::Point2d position) {
             return cv::Point2d{position.x * 2 + 0.25, position.y};
         }});
    const plan compiled_plan{gpu, {subsample}, format::mono32f, row.size()};
    BOOST_TEST(check_bytes_equal(run_on_host(compiled_plan, row), make_row<float>({1, 3, 5, 9})));
    BOOST_TEST((compiled_plan.to_source(cv::Point2d{3, 0}) == cv::Point2d{6.25, 0}));
}

BOOST_AUTO_TEST_CASE(vector_stages_read_taps_and_tables) {
    const pipeline steps{
        make_single_stage_step("difference", {.type = stage::kind::stencil,
                                              .output = {},
                                              .code = "c[0] += TAP(1, 0).c[0] - TAP(-1, 0).c[0];",
                                              .border = border::replicate}),
        make_single_stage_step(
            "table_lookup",
            {.output = {},
             .code = "c[0] = gather(table, CONVERT(int, c[0] > 0.0f ? c[0] : 0.0f));",
             .table = make_row<float>({10, 20, 30})})};
    BOOST_TEST(check_bytes_equal(run_on_row(steps), make_row<float>({20, 30, 30, 30, 20})));
}

BOOST_AUTO_TEST_CASE(return_and_break_affect_only_current_pixel) {
    const pipeline steps{
        point_step("returns", "pixel.x *= 2; if (pixel.x == 4) return; pixel.x += 1;"),
        point_step("breaks", "if (pixel.x == 7) break; pixel.x *= 10;")};
    BOOST_TEST(check_bytes_equal(run_on_row(steps), make_row<float>({30, 40, 7, 90, 110})));
}

BOOST_AUTO_TEST_CASE(compile_error_includes_build_log, *skip_on_simulator()) {
    FERRY_CHECK_ERROR("undeclared_gain",
                      run_on_row({point_step("broken", "pixel *= undeclared_gain;")}));
    FERRY_CHECK_ERROR("step 0 (open): its code has an unmatched brace",
                      run_on_row({point_step("open", "if (pixel.x > 0) {")}));
}

BOOST_AUTO_TEST_CASE(step_names_and_comments_do_not_corrupt_kernel_source) {
    pipeline steps;
    for (const char* name : {"*/ #error", "two\nlines", "ends in \\", "{0} %s \"", "", "größe"}) {
        steps.push_back(point_step(name, "pixel += amount;  // to the end", {{"amount", {1}}}));
    }
    // These parameter names are likely to collide with identifiers in the generated code.
    std::vector<parameter> colliding_parameters;
    std::string code;
    for (const char* name :
         {"c", "x", "y", "i", "channels", "table", "lane", "values", "source", "real"}) {
        colliding_parameters.push_back({name, {1}});
        code += std::string{"pixel += "} + name + ';';
    }
    steps.push_back(point_step("colliding_names", code, colliding_parameters));
    const plan compiled_plan{gpu, steps, format::mono32f, row.size()};
    BOOST_TEST(check_bytes_equal(run_on_host(compiled_plan, row), row + 16));
    BOOST_TEST(compiled_plan.passes().front().steps.front() == "*/ #error");
}

BOOST_AUTO_TEST_CASE(parameters_are_identifiers_with_up_to_4096_values) {
    const auto run_with_parameter = [&](const parameter& argument) {
        return run_on_row({point_step("add", "pixel += offsets[4095];", {argument})});
    };
    for (const char* name : {"", "two words", "9lives", "a;b", "größe"}) {
        FERRY_CHECK_ERROR("not an identifier", run_with_parameter({name, {1}}));
    }
    FERRY_CHECK_ERROR("0 values", run_with_parameter({"offsets", {}}));
    FERRY_CHECK_ERROR("4097 values", run_with_parameter({"offsets", std::vector<float>(4097)}));
    std::vector<float> max_length_values(4096);
    max_length_values.back() = 7;
    BOOST_TEST(check_bytes_equal(run_with_parameter({"offsets", max_length_values}), row + 7));
}

BOOST_AUTO_TEST_CASE(malformed_stages_are_rejected) {
    const auto make_step_with_output = [](const image_spec& output) {
        return step{"malformed", [output](const image_spec& /*input*/) {
                        return std::vector{stage{.output = output}};
                    }};
    };
    FERRY_CHECK_ERROR("only a warp",
                      run_on_row({make_step_with_output({format::mono32f, {2, 2}})}));
    FERRY_CHECK_ERROR("cannot write",
                      run_on_host(gpu, {make_step_with_output({format::yuyv, {4, 4}})},
                                  make_constant_image({4, 4}, 0)));
    FERRY_CHECK_ERROR(
        "four floats",
        run_on_row({make_single_stage_step("malformed", {.output = {}, .fill = {1}})}));
    FERRY_CHECK_ERROR("table",
                      run_on_row({make_single_stage_step(
                          "malformed", {.output = {}, .table = make_constant_image({2, 2}, 0)})}));
    FERRY_CHECK_ERROR("empty", run_on_row({step{}}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
