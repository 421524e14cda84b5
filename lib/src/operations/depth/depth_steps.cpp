#include "operations/depth/depth_steps.hpp"

#include <algorithm>

#include "camera/length_unit_check.hpp"
#include "operations/camera_parameters.hpp"
#include "operations/channel_layout.hpp"
#include "operations/depth/compaction.cl.hpp"
#include "operations/depth/depth_rays.cl.hpp"
#include "operations/depth/registration.cl.hpp"
#include "operations/depth/store_points.cl.hpp"
#include "operations/float_parameters.hpp"
#include "operations/macro_definitions.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {
namespace detail {
namespace {

/// Moves `stages` into a vector, whereas an initializer list would copy them.
std::vector<stage> make_stage_list(std::same_as<stage> auto&&... stages) {
    std::vector<stage> list;
    list.reserve(sizeof...(stages));
    (list.push_back(std::forward<decltype(stages)>(stages)), ...);
    return list;
}

/// Returns a stage that converts readings to metres, and missing readings to NaN.
stage make_metres_stage(const image_spec& input, const depth_options& options) {
    const format& pixels = input.format;
    if ((pixels.order != layout::depth && pixels.order != layout::mono) ||
        (pixels.depth != CV_16U && pixels.depth != CV_32F)) {
        fail("the input must be depth16, depth32f, mono16 or mono32f");
    }
    const double unit = input.units_per_metre.value_or(options.units_per_metre);
    static_cast<void>(to_positive_float("depth_options::units_per_metre", unit));
    return {.output = {format::mono32f, input.size},
            .code = R"(    const real metres = c[0] * metres_per_unit;
    c[0] = (metres > 0.0f) & (metres < 1e30f) ? metres : NAN;)",
            .parameters = {
                {"metres_per_unit", {static_cast<float>(pixels.depth == CV_16U ? 1 / unit : 1)}}}};
}

/// Returns the statement that packs the first side image, of `pixels`, into `c[3]` as B, G, R and
/// A.
std::string make_color_packing(const format& pixels) {
    const std::string_view letters = get_channel_letters(pixels.order);
    if (letters.empty() || pixels.is_yuv() || pixels.depth != CV_8U) {
        fail("color_format is {}, expected mono8, bgr8, rgb8, bgra8 or rgba8", pixels.name());
    }
    std::string bytes =
        letters.size() == 4 ? "REINTERPRET(uint, CONVERT(int, color.c[3])) << 24" : "0xff000000u";
    for (int shift = 0; const char letter : {'b', 'g', 'r'}) {
        bytes += std::format("\n        | REINTERPRET(uint, CONVERT(int, {})) << {}",
                             make_channel_expression(pixels.order, "color", letter),
                             std::exchange(shift, shift + 8));
    }
    return std::format(
        "\n    const pixel color = SIDE_PIXEL(0);\n    c[3] = REINTERPRET(float, {});", bytes);
}

/// Returns the pixels per radian at the principal point.
double get_angular_resolution(const camera& calibration) {
    const intrinsics& parameters = calibration.intrinsics();
    return std::max(parameters.fx, parameters.fy) / (1 + std::max(parameters.xi, -0.9));
}

stage make_splatting_stage(cv::Size input_size, const camera& source, const camera& target,
                           const pose& to_target, depth_measure measure) {
    const cv::Size size = target.size();
    const double magnification = get_angular_resolution(target) / get_angular_resolution(source);
    const bool has_ray_tables = !has_pinhole_projection(source);
    const auto get_target_items = [size](int item_width, int /*group_size*/) {
        return cv::Size{static_cast<int>(divide_up(size.width, item_width)), size.height};
    };
    return {.type = stage::kind::custom_kernel,
            .output = {format::mono32f, size},
            .code = format_macro_definitions({{"HAS_RAY_TABLES", has_ray_tables},
                                              {"MEASURES_RANGE", measure == depth_measure::range}}),
            .library = std::format("{}\n{}", embedded::depth_rays_cl, embedded::registration_cl),
            .parameters =
                {make_lens_parameter("source_lens", source.for_size(input_size)),
                 make_lens_parameter("target_lens", target),
                 make_transform_parameter("to_target", to_target.camera_to_world(axes::opencv)),
                 {"target_size", {static_cast<float>(size.width), static_cast<float>(size.height)}},
                 {"max_patch_size", {static_cast<float>(64 * std::max(magnification, 1.0))}}},
            .side_formats = std::vector(has_ray_tables ? 2 : 0, format::pair32f),
            .launches = {{"clear_z_buffer", get_target_items}, {"splat_patches"}}};
}

}  // namespace

bool has_pinhole_projection(const camera& calibration) {
    const host::ferry_lens& lens = calibration.get_lens_parameters().host_lens;
    return lens.is_distorted == 0 && lens.is_spherical == 0 && lens.is_tilted == 0;
}

step make_ray_table_step(const camera& calibration, depth_measure measure, bool has_corners) {
    return make_single_stage_step("ray_table", [=](const image_spec& input) {
        return stage{.output = {format::pair32f, input.size},
                     .code = std::format("    p = encode_ray((const ferry_lens*)lens, "
                                         "(position){{x - offset, y - offset}}, {});",
                                         measure == depth_measure::range),
                     .library = std::string{embedded::depth_rays_cl},
                     .parameters = {make_lens_parameter("lens", calibration),
                                    {"offset", {has_corners ? 0.5F : 0.0F}}},
                     .reads_position = true};
    });
}

step make_cloud_step(const camera& calibration, const pose& camera_pose,
                     const depth_options& options, std::optional<format> color_format,
                     bool has_ray_table) {
    return {
        "depth_to_cloud", [=](const image_spec& input) {
            require_known_length_unit(camera_pose.has_known_length_unit());
            const bool measures_range = options.measure == depth_measure::range;
            stage unprojection{
                .output = image_spec{color_format ? format::xyzrgb32f : format::xyz32f, input.size},
                .library = std::string{embedded::depth_rays_cl},
                .parameters = {make_lens_parameter("lens", calibration.for_size(input.size)),
                               make_transform_parameter("to_world",
                                                        camera_pose.camera_to_world(axes::opencv))},
                .reads_position = true};
            if (color_format) {
                unprojection.side_formats.push_back(*color_format);
            }
            const std::string arguments =
                std::format("(const ferry_lens*)lens, (position){{x, y}}, {}", measures_range);
            std::string ray =
                std::format("decode_ray(encode_ray({}), {})", arguments, measures_range);
            if (has_ray_table) {
                ray = std::format("decode_ray(SIDE_PIXEL({}), {})",
                                  unprojection.side_formats.size(), measures_range);
                unprojection.side_formats.push_back(format::pair32f);
            } else if (has_pinhole_projection(calibration)) {
                ray = std::format("get_pinhole_ray({})", arguments);
            }
            unprojection.code = std::format(
                "    const ferry_xyz ray = {};\n    p = "
                "point_to_pixel(transform_point(to_world, scale_vector(ray, c[0])));{}",
                ray, color_format ? make_color_packing(*color_format) : "");
            return make_stage_list(make_metres_stage(input, options), std::move(unprojection));
        }};
}

step make_registration_step(const camera& source, const camera& target, const pose& to_target,
                            const depth_options& options, const format& target_format) {
    return {
        "register", [=](const image_spec& input) {
            const bool has_integers = target_format.depth == CV_16U;
            stage resolution{
                .output = image_spec{target_format, target.size()},
                .code =
                    "    const real value = c[0] * gain;\n    c[0] = value < limit ? value : 0.0f;",
                .parameters = {
                    {"gain", {has_integers ? static_cast<float>(options.units_per_metre) : 1}},
                    {"limit", {has_integers ? 65535.5F : INFINITY}}}};
            return make_stage_list(
                make_metres_stage(input, options),
                make_splatting_stage(input.size, source, target, to_target, options.measure),
                std::move(resolution));
        }};
}

step make_cloud_store_step() {
    return make_single_stage_step("store_cloud", [](const image_spec& input) {
        return stage{
            .type = stage::kind::custom_kernel,
            .output = input,
            .code = format_macro_definitions({{"POINT_CHANNELS", input.format.channels()}}),
            .library = std::string{embedded::store_points_cl},
            .launches = {{"store_cloud"}}};
    });
}

step make_compaction_step(int capacity, bool has_finite_or_nan_points) {
    return make_single_stage_step("compact", [=](const image_spec& input) {
        // The limit is high enough to fill a GPU, and low enough for each work-group to sum the
        // counts of all earlier groups.
        constexpr std::size_t max_group_count = 1536;
        const auto get_item_count = [size = input.size](int item_width, int group_size) {
            const std::size_t item_count = divide_up(size.width, item_width) * size.height;
            const std::size_t group_count =
                std::min(divide_up(item_count, group_size), group_size > 1 ? +max_group_count : 64);
            return cv::Size{static_cast<int>(group_count) * group_size, 1};
        };
        return stage{
            .type = stage::kind::custom_kernel,
            .output = {input.format, {capacity, 1}},
            .code = format_macro_definitions(
                {{"POINT_CHANNELS", input.format.channels()},
                 {"FIRST_CHECKED_CHANNEL", has_finite_or_nan_points ? 2 : 0}}),
            .library = std::format("{}\n{}", embedded::store_points_cl, embedded::compaction_cl),
            .side_formats = {count_format},
            .launches = {{"count_points", get_item_count}, {"pack_points", get_item_count}},
            .scratch_bytes = max_group_count * sizeof(int),
            .updates_side_image = true};
    });
}

}  // namespace detail

step depth_to_cloud(const camera& calibration, const pose& camera_pose,
                    const depth_options& options, std::optional<format> color_format) {
    return detail::make_cloud_step(calibration, camera_pose, options, color_format, false);
}

}  // namespace ferry
