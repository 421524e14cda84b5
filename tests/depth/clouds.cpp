#include <map>

#include <opencv2/imgproc.hpp>

#include <ferry/ferry.hpp>

#include "depth/depth_reference.hpp"
#include "mock/opencl_mock.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

cv::Mat make_random_depth(cv::Size size, int type, const depth_options& options, cv::RNG& random) {
    cv::Mat1d metres{size};
    random.fill(metres, cv::RNG::UNIFORM, 0.3, 12);
    cv::Mat depth = encode_depth(metres, type, options);
    invalidate_random_readings(depth.rowRange(0, (size.height + 1) / 2), 0.3, random);
    return depth;
}

/// Checks that each point of `cloud` is within 2e-5 radians of the reference, which is the accuracy
/// of the rays, or is NaN in all coordinates where the reference is.
assertion_result check_cloud(const cv::Mat& cloud, const cv::Mat& depth, const camera& lens,
                             const pose& camera_pose, const depth_options& options) {
    assertion_result result{true};
    for (int index = 0; result && index < static_cast<int>(depth.total()); ++index) {
        const cv::Point coordinates{index % depth.cols, index / depth.cols};
        const double reading = get_depth_in_metres(depth, coordinates, options);
        const cv::Vec3d camera_point = unproject_depth(
            lens, cv::Vec2d(coordinates.x, coordinates.y), reading, options.measure);
        const cv::Vec3d expected = transform_to_world(camera_pose, camera_point);
        const cv::Vec3d actual = cv::Vec3f{cloud.ptr<float>(coordinates.y, coordinates.x)};
        result =
            std::isnan(camera_point[0])
                ? std::ranges::all_of(actual.val, [](double v) { return std::isnan(v); })
                : cv::norm(actual - expected) < 2e-5 * camera_point.dot(camera_point) / reading;
        if (!result) {
            result.message() << coordinates << " is " << actual << ", expected " << expected;
        }
    }
    return result;
}

/// Returns the packed colors of `cloud` as a BGRA image.
cv::Mat extract_colors(const cv::Mat& cloud) {
    cv::Mat packed;
    cv::extractChannel(cloud, packed, 3);
    return cv::Mat(packed.size(), CV_8UC4, packed.data).clone();
}

assertion_result check_list_has_finite_points(const point_list& list, const cv::Mat& cloud) {
    cv::Mat finite_points;
    const cv::Mat cloud_points = cloud.reshape(0, static_cast<int>(cloud.total()));
    for (int index = 0; index < cloud_points.rows; ++index) {
        if (std::isfinite(cv::norm(cv::Vec3d{cv::Vec3f{cloud_points.ptr<float>(index)}}))) {
            finite_points.push_back(cloud_points.row(index));
        }
    }
    if (list.size() != finite_points.rows || finite_points.empty()) {
        assertion_result result{list.size() == finite_points.rows && download(list).empty()};
        result.message() << list.size() << " points, expected " << finite_points.rows;
        return result;
    }
    return check_bytes_equal(download(list), finite_points.reshape(0, 1));
}

/// Checks that both lists hold the same points. Their last bits may differ, since the compiler may
/// contract different operations in the two kernels.
assertion_result check_lists_match(const point_list& first_list, const point_list& second_list) {
    const cv::Mat first = download(first_list);
    const cv::Mat second = download(second_list);
    if (first.size() != second.size() || first.empty()) {
        return first.size() == second.size();
    }
    if (first.channels() == 4 &&
        !check_bytes_equal(extract_colors(first), extract_colors(second))) {
        return false;
    }
    const cv::Mat xyz = first.reshape(1, first.cols).colRange(0, 3);
    return check_near(1e-6 * cv::norm(xyz, cv::NORM_INF), xyz,
                      second.reshape(1, second.cols).colRange(0, 3));
}

/// Checks to_cloud(), to_points() and compact() on frames that are surrounded by guard bytes.
void check_points(const device& gpu, const camera& lens, const depth_options& options, int type,
                  std::optional<format> color_format, cv::RNG& random) {
    const cv::Size size = lens.size();
    const auto make_random_placement = [&] {
        return random(2) == 0 ? placement{} : placement{4 * random(5), 4 * random(5)};
    };
    const format point_format = color_format ? format::xyzrgb32f : format::xyz32f;
    const cv::Mat depth = make_random_depth(size, type, options, random);
    const cv::Mat color_image = make_noise(size, color_format.value_or(format::mono8).mat_type());
    const guarded_frame input{gpu, depth, make_random_placement()};
    const guarded_frame color{gpu, color_image, {random(4), random(4)}};
    const guarded_frame output{gpu, make_noise(size, point_format.mat_type()),
                               make_random_placement()};
    const point_list direct{gpu, point_format, size};
    const point_list compacted{gpu, point_format, size};

    const depth_camera sensor{{gpu, lens, make_oblique_pose()}, options};
    if (color_format) {
        sensor.to_cloud(input.frame(), color.frame().as(*color_format), output.frame());
        sensor.to_points(input.frame(), color.frame().as(*color_format), direct);
    } else {
        sensor.to_cloud(input.frame(), output.frame());
        sensor.to_points(input.frame(), direct);
    }
    compact(output.frame(), compacted);

    const cv::Mat cloud = read_raw_plane(output.frame());
    BOOST_TEST(check_cloud(cloud, depth, lens, make_oblique_pose(), options));
    BOOST_TEST(output.check_contents(cloud));
    BOOST_TEST(check_list_has_finite_points(compacted, cloud));
    BOOST_TEST(check_lists_match(direct, compacted));
    if (color_format) {
        const std::map<layout, int> to_bgra{{layout::mono, cv::COLOR_GRAY2BGRA},
                                            {layout::bgr, cv::COLOR_BGR2BGRA},
                                            {layout::rgb, cv::COLOR_RGB2BGRA},
                                            {layout::rgba, cv::COLOR_RGBA2BGRA}};
        cv::Mat expected = color_image.clone();
        if (color_format->order != layout::bgra) {
            cv::cvtColor(color_image, expected, to_bgra.at(color_format->order));
        }
        BOOST_TEST(check_bytes_equal(extract_colors(cloud), expected));
    }
}

camera make_kinect_camera() {
    return {{640, 480}, {525, 525, 319.5, 239.5}};
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(clouds, device_fixture)

BOOST_AUTO_TEST_CASE(points_match_reference_with_small_work_groups) {
    cv::RNG random{5};
    for (const std::size_t limit : {8, 24}) {
        const limited_driver_mock driver{{.max_work_group_size = limit}};
        check_points(open_device_with_lanes(4), make_kinect_camera().scaled({70, 5}), {}, CV_16U,
                     format::bgr8, random);
    }
}

BOOST_AUTO_TEST_CASE(points_match_reference_for_all_lenses_formats_and_lane_counts) {
    const std::array<std::optional<format>, 7> color_formats{
        {{}, format::bgr8, format::mono8, {}, format::rgb8, format::bgra8, format::rgba8}};
    const auto sizes = select_for_simulator<std::vector<cv::Size>>(
        {{67, 31}, {1, 1}, {16, 3}, {1, 37}, {2101, 2}}, {{19, 3}});
    std::vector<test_camera> lenses = make_test_cameras();
    lenses.resize(select_for_simulator<std::size_t>(lenses.size(), 2), lenses[0]);
    cv::RNG random{1};
    std::size_t iteration = 0;
    for (const int lane_count : get_tested_lane_counts()) {
        const device lane_device = open_device_with_lanes(lane_count);
        for (const test_camera& lens : lenses) {
            for (const depth_measure measure : {depth_measure::z, depth_measure::range}) {
                const cv::Size size = sizes[iteration % sizes.size()];
                BOOST_TEST_INFO_SCOPE(lane_count << " lanes, " << lens.name << ", iteration "
                                                 << iteration);
                check_points(lane_device, lens.camera.scaled(size), {5000, measure},
                             iteration % 3 == 0 ? CV_32F : CV_16U,
                             color_formats[iteration % color_formats.size()], random);
                ++iteration;
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(compaction_preserves_order_in_large_frame, *skip_on_simulator()) {
    cv::RNG random{2};
    for (const int lane_count : {1, 16}) {
        check_points(open_device_with_lanes(lane_count), make_kinect_camera().scaled({641, 483}),
                     {}, CV_16U, {}, random);
    }
}

// In a cloud of this size, a CPU uses non-temporal stores for aligned rows, and ordinary stores for
// unaligned ones.
BOOST_AUTO_TEST_CASE(nontemporal_stores_match_unaligned_stores, *skip_on_simulator()) {
    const cv::Size size{2101, 701};
    const depth_camera sensor{{gpu, make_kinect_camera().scaled(size), make_oblique_pose()}};
    const frame depth = upload(gpu, make_noise(size, CV_16U));
    const frame color = upload(gpu, make_noise(size, CV_8UC3));
    for (const format& point_format : {format::xyz32f, format::xyzrgb32f}) {
        const auto compute_cloud_at_column = [&](int column) {
            const frame padded{
                gpu, point_format, {size.width + 1, size.height}, {.row_alignment = 64}};
            const frame cloud = padded.region({{column, 0}, size});
            point_format == format::xyz32f ? sensor.to_cloud(depth, cloud)
                                           : sensor.to_cloud(depth, color, cloud);
            return download(cloud);
        };
        BOOST_TEST(check_bytes_equal(compute_cloud_at_column(0), compute_cloud_at_column(1)));
    }
}

BOOST_AUTO_TEST_CASE(depth_camera_follows_set_pose, *skip_on_simulator()) {
    device_camera source_camera{gpu, make_kinect_camera()};
    const depth_camera sensor{source_camera};
    cv::Mat1w depth = cv::Mat1w::zeros(make_kinect_camera().size());
    depth(140, 420) = 2000;
    const frame depth_frame = upload(gpu, depth, format::depth16);
    const frame cloud{gpu, format::xyz32f, depth.size()};
    const point_list list{gpu, format::xyz32f, depth.size()};
    sensor.to_cloud(depth_frame, cloud);
    source_camera.set_pose(make_oblique_pose());
    sensor.to_points(depth_frame, list);

    const cv::Vec3d expected{0.382857, -0.379048, 2};
    BOOST_TEST(check_near(1e-6, download(cloud).at<cv::Vec3f>(140, 420), expected));
    BOOST_TEST_REQUIRE(download(list.count()).at<int>(0) == 1);
    BOOST_TEST(check_near(2e-6, download(list).at<cv::Vec3f>(0),
                          transform_to_world(make_oblique_pose(), expected)));
}

BOOST_AUTO_TEST_CASE(rays_past_90_degrees_are_valid_only_for_range_measure) {
    // The ray of pixel x points x * 10 degrees to the right. The last pixel has no ray.
    const camera fisheye{{20, 1}, {1 / (10 * degree), 1, 0, 0}, lens_model::fisheye, {0, 0, 0, 0}};
    const frame ones = upload(gpu, cv::Mat1f::ones(1, 20));
    const point_list list{gpu, format::xyz32f, ones.size()};
    depth_camera{{gpu, fisheye}}.to_points(ones, list);
    BOOST_TEST(list.size() == 9);
    depth_camera{{gpu, fisheye}, {.measure = depth_measure::range}}.to_points(ones, list);
    BOOST_TEST_REQUIRE(list.size() == 18);
    BOOST_TEST(check_near(1e-5, download(list).at<cv::Vec3f>(17), make_ray(170 * degree)));
}

BOOST_AUTO_TEST_CASE(compact_replaces_list_contents) {
    const point_list list{gpu, format::xyz32f, {50, 1}};
    BOOST_TEST(list.size() == 0);
    BOOST_TEST(list.points().empty());
    cv::Mat3f cloud(1, 41);
    cv::randu(cloud, -1, 1);
    for (const float replacement : {0.0F, INFINITY, NAN}) {
        for (int index = 0; index < cloud.cols; index += std::isnan(replacement) ? 1 : 2) {
            cloud(index)[index % 3] = replacement;
        }
        compact(upload(gpu, cloud), list);
        BOOST_TEST(check_list_has_finite_points(list, cloud));
    }
}

BOOST_AUTO_TEST_CASE(depth_range_marks_outside_readings_as_missing) {
    const cv::Mat millimetres = make_row<std::uint16_t>({0, 299, 300, 2000, 2001});
    BOOST_TEST(
        check_bytes_equal(run_on_host(gpu, {depth_range(0.3, 2)}, format::depth16, millimetres),
                          make_row<std::uint16_t>({0, 0, 300, 2000, 0})));
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {depth_range(0.06, 0.4, 5000)}, format::depth16, millimetres),
        make_row<std::uint16_t>({0, 0, 300, 2000, 0})));
    const cv::Mat metres = make_row<float>({NAN, 0.29F, 0.3F, 2, 2.01F});
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {depth_range(0.3, 2), convert(format::depth16)}, format::depth32f, metres),
        make_row<std::uint16_t>({0, 0, 300, 2000, 0})));
    FERRY_CHECK_ERROR("min_metres <= max_metres", depth_range(2, 1));
    FERRY_CHECK_ERROR("depth16 or depth32f", run_on_host(gpu, {depth_range(0, 1)}, metres));
}

BOOST_AUTO_TEST_CASE(invalid_arguments_throw) {
    const cv::Size size{8, 6};
    const device_camera source_camera{gpu, make_kinect_camera().scaled(size)};
    const depth_camera sensor{source_camera};
    const frame depth{gpu, format::depth16, size};
    const frame color{gpu, format::bgr8, size};
    const frame cloud{gpu, format::xyz32f, size};
    const point_list list{gpu, format::xyz32f, size};
    const cv::Rect region{0, 0, 7, 6};
    FERRY_CHECK_ERROR("size", depth_camera({gpu, camera{{}, make_kinect_camera().intrinsics()}}));
    FERRY_CHECK_ERROR("units_per_metre", depth_camera(source_camera, {.units_per_metre = 0}));
    FERRY_CHECK_ERROR("empty", sensor.to_cloud({}, cloud));
    FERRY_CHECK_ERROR("empty", sensor.to_cloud(depth, {}, cloud));
    FERRY_CHECK_ERROR("depth16", sensor.to_cloud(color, cloud));
    FERRY_CHECK_ERROR("bgr8", sensor.to_cloud(depth, depth, cloud));
    FERRY_CHECK_ERROR("xyzrgb32f", sensor.to_cloud(depth, color, cloud));
    FERRY_CHECK_ERROR("8x6", sensor.to_cloud(depth.region(region), cloud.region(region)));
    FERRY_CHECK_ERROR("7x6", sensor.to_cloud(depth, cloud.region(region)));
    FERRY_CHECK_ERROR("another device", sensor.to_cloud(depth, {device{}, format::xyz32f, size}));
    FERRY_CHECK_ERROR("shares",
                      sensor.to_cloud({gpu, cloud.buffer(), format::depth16, size}, cloud));
    FERRY_CHECK_ERROR("capacity of 42, expected at least 48",
                      sensor.to_points(depth, {gpu, format::xyz32f, region.size()}));
    FERRY_CHECK_ERROR("depth16", sensor.register_to(source_camera, depth, color));
    FERRY_CHECK_ERROR("8x6", sensor.register_to(source_camera, depth, depth.region(region)));
    FERRY_CHECK_ERROR("target_camera",
                      sensor.register_to({device{}, source_camera.camera()}, depth, depth));
    FERRY_CHECK_ERROR("xyz32f", compact(depth, list));
    FERRY_CHECK_ERROR("shares", compact(list.storage(), list));
    FERRY_CHECK_ERROR("bgr8", point_list(gpu, format::bgr8, size));
    FERRY_CHECK_ERROR("too many", point_list(gpu, format::xyz32f, {1 << 16, 1 << 16}));
}

BOOST_FIXTURE_TEST_CASE(cloud_step_fuses_with_disparity_and_reads_colors, device_fixture) {
    const cv::Size size{21, 6};
    const camera lens{size, {20, 20, 10, 2.5}, lens_model::radial_tangential, {-0.1, 0.01, 0, 0}};
    const pose camera_pose = pose::from_camera_to_world(
        cv::Matx44d{0, -1, 0, 1, 1, 0, 0, 2, 0, 0, 1, 3, 0, 0, 0, 1}, axes::opencv);
    cv::Mat1f disparities{size};
    cv::RNG{5}.fill(disparities, cv::RNG::UNIFORM, 1, 9);
    const cv::Mat color = make_noise(size, CV_8UC3);

    graph steps;
    const graph::image disparity_input = steps.add_input(format::mono32f, size);
    const graph::image color_input = steps.add_input(format::bgr8, size);
    const graph::image swapped = steps.add_steps(color_input, {convert(format::rgb8)});
    const pipeline to_cloud{disparity_to_depth(20, 0.5),
                            depth_to_cloud(lens, camera_pose, {}, format::rgb8)};
    steps.add_output(steps.add_steps(disparity_input, to_cloud, {swapped}));
    const plan cloud_plan{gpu, steps};
    BOOST_TEST(cloud_plan.passes().back().steps.size() == 2U);

    std::vector<cv::Mat> clouds;
    cloud_plan.run_graph(std::array<cv::Mat, 2>{disparities, color}, clouds);
    BOOST_TEST(check_cloud(clouds[0], 10 / disparities, lens, camera_pose, {}));
    cv::Mat expected_colors;
    cv::cvtColor(color, expected_colors, cv::COLOR_BGR2BGRA);
    BOOST_TEST(check_bytes_equal(extract_colors(clouds[0]), expected_colors));
    FERRY_CHECK_ERROR("reads 1 side images", plan(gpu, to_cloud, format::mono32f, size));
}

BOOST_FIXTURE_TEST_CASE(rays_project_back_to_their_pixels_in_one_pass, device_fixture) {
    const camera lens{
        {21, 6}, {20, 20, 10, 2.5}, lens_model::radial_tangential, {-0.1, 0.01, 0, 0}};
    const plan round_trip{
        gpu,
        {pixel_rays(lens), project_points(lens), unproject_pixels(lens), project_points(lens)},
        format::mono8,
        lens.size()};
    BOOST_TEST(round_trip.passes().size() == 1U);
    cv::Mat2f pixels;
    round_trip.run(make_noise(lens.size(), CV_8UC1), pixels);
    for (int index = 0; index < lens.size().area(); ++index) {
        const cv::Point position{index % pixels.cols, index / pixels.cols};
        BOOST_TEST_REQUIRE(cv::norm(cv::Point2f{pixels(position)} - cv::Point2f{position}) < 0.01);
    }
}

BOOST_AUTO_TEST_SUITE_END()
