// Compares every step and format with the reference. Kernels are slow to compile, so each test case
// combines several features, and each lane width runs a different variant of it.

#include <functional>

#include "reference/test_utilities.hpp"
#include "steps/random_parameters.hpp"

namespace ferry::test {
namespace {

/// Selects the arguments that change a kernel's source.
struct variant_selector {
    int index;

    template <class T>
    [[nodiscard]] T select_value(std::initializer_list<T> choices) const {
        return std::data(choices)[index % choices.size()];
    }
    /// Returns a border mode. Four consecutive variants cover every mode, and sixteen cover every
    /// pair of a mode and one of four choices of select_value().
    [[nodiscard]] border select_border(int offset = 0) const {
        return all_borders[(index + index / 4 + offset) % 4];
    }
};

using step_builder = std::function<void(reference_pipeline&, variant_selector, random_parameters&)>;

/// Checks one variant of `add_steps` at several random sizes.
void check_variant(int lanes, const format& input, variant_selector variant,
                   const step_builder& add_steps, bool includes_tiny_sizes) {
    BOOST_TEST_INFO_SCOPE(lanes << " lanes, variant " << variant.index);
    const device gpu = open_device_with_lanes(lanes);
    random_parameters random{100 * variant.index + lanes};
    const auto check_size = [&](cv::Size size) {
        reference_pipeline reference = random.make_reference(input, size);
        add_steps(reference, variant, random);
        BOOST_TEST(check_against_reference(gpu, reference, random.get_generator()));
    };
    for (int iteration = 0; iteration < select_for_simulator(8, 2); ++iteration) {
        check_size(random.make_size());
    }
    if (includes_tiny_sizes) {
        random.allow_tiny_sizes();
        for (const cv::Size size : {cv::Size{1, 1}, {1, 6}, {19, 1}, {2, 2}, {3, 5}, {17, 2}}) {
            check_size(size);
        }
    }
}

struct sweep_options {
    /// From 0 to 15. It selects the lane width of each variant, and the variant that also runs tiny
    /// sizes. Test cases use different values, so that a border mode or a tiny size is not always
    /// tested with the same lane width.
    std::size_t phase;
};

/// Checks four variants of `add_steps` with one lane width each, or sixteen variants with every
/// lane width in an exhaustive run. The simulator checks only the variant that runs tiny sizes.
void sweep_variants(sweep_options options, const std::vector<format>& inputs,
                    const step_builder& add_steps) {
    const int variant_count = is_exhaustive_run() ? 16 : 4;
    for (int index = 0; index < variant_count; ++index) {
        for (std::size_t lane_index = 0; lane_index < lane_widths.size(); ++lane_index) {
            const bool is_paired = lane_index == (index + options.phase) % 4;
            const bool is_primary = index == static_cast<int>(options.phase / 4 % 4);
            if (is_simulator() ? is_paired && is_primary : is_paired || is_exhaustive_run()) {
                check_variant(lane_widths[lane_index], inputs[index % inputs.size()], {index},
                              add_steps, is_primary || is_exhaustive_run());
            }
        }
    }
}

/// Returns `yuv` with the BT.601 and BT.709 matrices, in limited and full range.
std::vector<format> get_yuv_codings(const format& yuv) {
    const format bt709 = yuv.with(yuv_matrix::bt709);
    return {yuv, bt709, yuv.with(yuv_range::full), bt709.with(yuv_range::full)};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(reference_sweep)

BOOST_AUTO_TEST_CASE(undistort_matches_reference) {
    sweep_variants(
        {.phase = 2}, {format::bgr8, format::rgb8},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            reference.undistort(
                random.make_camera(reference.get_output_size()),
                {.border = variant.select_border(), .fill = random.make_color(reference)});
        });
}

BOOST_FIXTURE_TEST_CASE(warps_to_and_from_panoramas_match_reference, device_fixture) {
    random_parameters random{4};
    const camera fisheye{{24, 24}, {7, 7, 11.6, 11.3}, lens_model::fisheye, {4e-3, 0, 0, 0}};
    for (const lens_model model : {lens_model::cylindrical, lens_model::equirectangular}) {
        const camera panorama = fit_view(
            fisheye, {.horizontal_fov_degrees = 350, .model = model, .size = cv::Size{30, 13}});
        for (const auto& [source, target] : {std::pair{fisheye, panorama}, {panorama, fisheye}}) {
            reference_pipeline reference = random.make_reference(format::bgr8, source.size());
            BOOST_TEST(check_against_reference(gpu, reference.undistort(source, target),
                                               random.get_generator()));
        }
    }
}

BOOST_AUTO_TEST_CASE(detector_preprocessing_matches_reference) {
    sweep_variants(
        {.phase = 2}, get_yuv_codings(format::nv12),
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            reference.undistort(random.make_camera(reference.get_output_size()))
                .letterbox(random.make_size(), 114)
                .convert(variant.select_value({format::rgb32f, format::bgr32f, format::rgb16f}))
                .normalize_imagenet()
                .planar();
        });
}

BOOST_AUTO_TEST_CASE(cubic_reproject_and_color_matrix_match_reference) {
    sweep_variants(
        {.phase = 4}, get_yuv_codings(format::nv21),
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            const camera source = random.make_camera(reference.get_output_size());
            const camera target = random.make_distorted_camera(random.make_size());
            // A wide target camera samples far outside a narrow source, where a reflected border
            // would magnify position errors. The border therefore stays constant.
            reference.reproject(source, target, random.make_rotation(),
                                {interpolation::cubic, {}, {9, 99, 199}});
            reference.colour_matrix(random.make_color_matrix(), {5, -10, 20})
                .convert(variant.select_value(
                    {format::mono8, format::rgba8, format::rgb8, format::bgra8}));
        });
}

BOOST_AUTO_TEST_CASE(rectify_crop_flip_and_yuv_output_match_reference) {
    sweep_variants(
        {.phase = 8}, get_yuv_codings(format::i420),
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            const cv::Size crop_size = random.make_even_size();
            const camera view =
                make_test_cameras().front().camera.scaled(crop_size + cv::Size{3, 2});
            const camera source = random.make_camera(reference.get_output_size());
            reference
                .rectify(source, {view, random.make_rotation()},
                         {.border = variant.select_border(1)})
                .crop({{1, 2}, crop_size})
                .flip(variant.select_value({flip_axis::horizontal, flip_axis::vertical}))
                .scale(1.4, -40)
                .convert(
                    variant.select_value({format::nv12, format::nv21.with(yuv_range::full),
                                          format::i420.with(yuv_matrix::bt709),
                                          get_yuv_codings(format::nv12).back(), format::i420}));
        });
}

BOOST_AUTO_TEST_CASE(ground_view_and_threshold_match_reference) {
    sweep_variants(
        {.phase = 9},
        {format::yuyv, format::uyvy, get_yuv_codings(format::yuyv).back(),
         format::uyvy.with(yuv_matrix::bt709)},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            const cv::Size size = random.make_size();
            // The grid's last rows lie behind the camera.
            const ground_grid road{
                size, {-4, 9, 0}, {8.0 / size.width, 0, 0}, {0, -12.0 / size.height, 0}};
            const pose camera_pose =
                pose::look_at({0, 0, 2}, {random.make_uniform(-1, 1), 3, 0}, {0, 0, 1});
            reference.ground_view(
                random.make_camera(reference.get_output_size()), camera_pose, road,
                {variant.select_value(
                     {interpolation::linear, interpolation::nearest, interpolation::nearest}),
                 border::constant, 200});
            reference.threshold(random.make_color(reference));
        });
}

BOOST_AUTO_TEST_CASE(crop_and_resize_match_reference_with_each_interpolation) {
    sweep_variants(
        {.phase = 4}, {format::bgra8, format::rgba8},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            reference.crop(random.make_region(reference.get_output_size()));
            reference.resize(random.make_size(), {all_interpolations[variant.index % 4]})
                .convert(variant.select_value(
                    {format::rgba16, format::bgr16, format::mono16, format::bgra32f}));
        });
}

BOOST_AUTO_TEST_CASE(nearest_rotations_and_lookup_match_reference) {
    sweep_variants(
        {.phase = 12}, {format::mono8},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            reference
                .rotate(random.make_uniform(-400, 400),
                        {interpolation::nearest, variant.select_border(), 77})
                .rotate(variant.select_value({90, 180, -90, 360}));
            reference.lookup(random.make_table(
                variant.select_value({format::bgr8, format::mono8, format::mono32f, format::bgr16}),
                variant.select_value({256, 2, 17})));
        });
}

BOOST_AUTO_TEST_CASE(gamma_and_cubic_affine_match_reference) {
    sweep_variants(
        {.phase = 11}, {format::bgr16, format::rgba16, format::rgb16, format::bgra16},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            const cv::Size size = random.make_size();
            const cv::Matx23d matrix = random.make_affine(reference.get_output_size(), size);
            reference.gamma(random.make_uniform(0.4, 2.5));
            reference.affine(
                matrix, size,
                {interpolation::cubic, variant.select_border(), random.make_color(reference)});
        });
}

BOOST_AUTO_TEST_CASE(area_affine_matches_reference) {
    sweep_variants(
        {.phase = 3}, {format::mono16, format::mono32f, format::mono16f},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            const cv::Size size = random.make_size();
            const cv::Matx23d matrix = random.make_affine(reference.get_output_size(), size);
            reference.affine(
                matrix, size,
                {interpolation::area, variant.select_border(), random.make_color(reference)});
        });
}

BOOST_AUTO_TEST_CASE(remap_and_perspective_match_reference) {
    sweep_variants(
        {.phase = 9}, {format::bgr32f, format::rgba32f, format::rgb32f, format::bgra32f},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            reference
                .remap(random.make_map(reference.get_output_size()),
                       {.border = variant.select_border(), .fill = 0.5})
                .normalize({0.1, 0.2, 0.3}, {0.5, -2, 1.5});
            const cv::Size size = random.make_size();
            const cv::Matx33d matrix = random.make_homography(reference.get_output_size(), size);
            reference.perspective(
                matrix, size,
                {.border = variant.select_border(1), .fill = random.make_color(reference)});
        });
}

BOOST_AUTO_TEST_CASE(custom_steps_match_reference) {
    sweep_variants(
        {.phase = 9}, {format::bgr16f, format::rgb16f.as_planar(), {layout::rgba, CV_16F}},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            const auto slope = static_cast<float>(random.make_uniform(-0.5, 0.5));
            const auto shear_position = [slope](cv::Point2d position) {
                return position.y > 5.5 ? cv::Point2d{NAN, NAN}
                                        : cv::Point2d{position.x + slope * position.y, position.y};
            };
            const sampling options{.border = variant.select_border(), .fill = 0.25};
            const cv::Size size = random.make_size();
            reference.append_warp(
                warp_step("shear", "position.x += position.y > 5.5f ? NAN : slope * position.y;",
                          {{"slope", {slope}}}, {size, options}),
                size, shear_position, options);
            reference.append_point_step(point_step("mix", "pixel.xy = pixel.zx * vload2(0, gains);",
                                                   {{"gains", {0.5F, 2}}}),
                                        [](const interval_pixel& input) {
                                            return interval_pixel{input[2] * 0.5, input[0] * 2,
                                                                  input[2], input[3]};
                                        });
        });
}

BOOST_AUTO_TEST_CASE(depth_warps_and_conversions_match_reference) {
    sweep_variants(
        {.phase = 12}, {format::depth16, format::depth32f},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            const camera source = random.make_camera(reference.get_output_size());
            reference.undistort(source, source.undistorted().scaled(random.make_size()));
            reference.letterbox(random.make_size(), 114)
                .convert(variant.select_value({format::depth32f, format::depth16, format::depth16,
                                               format::depth32f}),
                         5000);
        });
}

BOOST_AUTO_TEST_CASE(demosaicing_matches_reference) {
    sweep_variants(
        {.phase = 14},
        {format::bayer_rggb8, format::bayer_bggr16, format::bayer_gbrg8, format::bayer_grbg16,
         format::bayer_rggb16, format::bayer_bggr8, format::bayer_gbrg16, format::bayer_grbg8},
        [](reference_pipeline& reference, variant_selector /*variant*/,
           random_parameters& /*random*/) { reference.scale({1.2, 1, 0.7}); });
}

BOOST_AUTO_TEST_CASE(planar_gaussian_and_lookup_match_reference) {
    sweep_variants(
        {.phase = 9},
        {format::rgb8.as_planar(), format::bgr32f.as_planar(), format::rgba16.as_planar()},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            reference.gaussian(
                random.make_uniform(0.4, 0.6),
                {.border = variant.select_border(), .fill = random.make_color(reference)});
            reference.lookup(random.make_table(
                {variant.select_value({reference.get_output_format().order, layout::mono}),
                 variant.select_value({CV_8U, CV_16U})},
                9));
        });
}

BOOST_AUTO_TEST_CASE(crop_and_box_match_reference) {
    sweep_variants(
        {.phase = 2}, {format::mono8, format::bgr8},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            reference.crop(random.make_region(reference.get_output_size()));
            reference.box(
                variant.select_value({7, 3, 19, 5}),
                {.border = variant.select_border(), .fill = random.make_color(reference)});
        });
}

BOOST_AUTO_TEST_CASE(sobel_matches_reference) {
    sweep_variants(
        {.phase = 15}, {format::bgra8, format::mono32f, format::rgb32f, format::mono16},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            const gradient component =
                variant.select_value({gradient::magnitude, gradient::x, gradient::y});
            reference.sobel(component, {.border = variant.select_border(),
                                        .fill = random.make_color(reference)});
            if (const double max_value = get_max_value(reference.get_output_format().depth);
                component != gradient::magnitude && max_value > 1) {
                reference.scale(0.125, max_value / 2);
            }
        });
}

BOOST_AUTO_TEST_CASE(convolve_of_vector_formats_matches_reference) {
    sweep_variants(
        {.phase = 6},
        {format::pair32f, format::xyz32f, {layout::pair, CV_8U}, format::pair32f.as_planar()},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            const cv::Mat1d weights =
                random.make_weights(variant.select_value({cv::Size{5, 3}, {1, 7}, {3, 3}, {9, 1}}));
            reference.convolve(
                weights, {.border = variant.select_border(), .fill = random.make_color(reference)});
        });
}

BOOST_AUTO_TEST_CASE(erode_and_dilate_match_reference) {
    sweep_variants(
        {.phase = 5}, {format::mono8, format::mono16},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            reference
                .erode(variant.select_value({3, 5, 7, 1}),
                       {.border = variant.select_border(), .fill = random.make_color(reference)})
                .dilate(3);
        });
}

BOOST_AUTO_TEST_CASE(median_matches_reference) {
    sweep_variants(
        {.phase = 7}, {format::bgr8, format::mono8, format::mono32f, format::mono16},
        [](reference_pipeline& reference, variant_selector variant, random_parameters& random) {
            reference.median(variant.select_value({3, 5}), {.border = variant.select_border(1),
                                                            .fill = random.make_color(reference)});
        });
}

BOOST_AUTO_TEST_CASE(steps_fused_before_resize_match_reference, *skip_on_simulator()) {
    const std::vector<step_builder> builders{
        [](reference_pipeline& reference, variant_selector /*variant*/, random_parameters& random) {
            reference.crop(random.make_region(reference.get_output_size()))
                .gamma(2.2)
                .resize(random.make_size());
        },
        [](reference_pipeline& reference, variant_selector /*variant*/, random_parameters& random) {
            reference.flip(flip_axis::horizontal)
                .letterbox(random.make_size(), 114, interpolation::cubic);
        },
        [](reference_pipeline& reference, variant_selector /*variant*/, random_parameters& random) {
            reference.undistort(make_euroc_camera().scaled(reference.get_output_size()))
                .letterbox(random.make_size(), 114, interpolation::area);
        }};
    for (int index = 0; const step_builder& add_steps : builders) {
        check_variant(lane_widths[index + 1], format::mono8, {index}, add_steps,
                      is_exhaustive_run());
        ++index;
    }
}

BOOST_AUTO_TEST_CASE(reference_rejects_incorrect_images) {
    const cv::Mat1b row{cv::Matx<uchar, 1, 2>{0, 100}};
    reference_pipeline reference{format::mono8, {row}};
    reference.resize({4, 1});
    BOOST_TEST(reference.check_output({cv::Mat1b({1, 4}, {0, 25, 76, 100})}));
    BOOST_TEST(!reference.check_output({cv::Mat1b({1, 4}, {0, 25, 77, 100})}));
    reference.convert(format::mono32f);
    BOOST_TEST(
        reference.check_output({cv::Mat1f({1, 4}, {0, 25.F / 255, 75.F / 255, 100.F / 255})}));
    BOOST_TEST(
        !reference.check_output({cv::Mat1f({1, 4}, {0, 25.002F / 255, 75.F / 255, 100.F / 255})}));
    BOOST_TEST(
        !reference.check_output({cv::Mat1f({1, 4}, {NAN, 25.F / 255, 75.F / 255, 100.F / 255})}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
