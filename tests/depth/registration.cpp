#include "depth/depth_reference.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

/// A depth camera at the origin, and the camera that its frames are registered to.
struct camera_pair {
    camera source;
    camera target;
    pose target_pose;
    depth_options options{};
};

/// Computes depth_camera::register_to() in doubles, with infinity for missing readings. Each patch
/// grows by `margin` pixels.
cv::Mat1d compute_reference(const camera_pair& pair, const cv::Mat& depth, double margin) {
    cv::Mat1d z_buffer(pair.target.size(), INFINITY);
    const auto to_target_point = [&](const cv::Vec2d& position, double reading) {
        return transform_to_world(
            pair.target_pose.inverse(),
            unproject_depth(pair.source, position, reading, pair.options.measure));
    };
    for (int index = 0; index < static_cast<int>(depth.total()); ++index) {
        const cv::Point coordinates{index % depth.cols, index / depth.cols};
        const double patch_depth = get_depth_in_metres(depth, coordinates, pair.options);
        const cv::Vec3d center =
            to_target_point(cv::Vec2d(coordinates.x, coordinates.y), patch_depth);
        const double distance =
            pair.options.measure == depth_measure::z ? center[2] : cv::norm(center);
        cv::Vec2d low = cv::Vec2d::all(INFINITY);
        cv::Vec2d high = -low;
        for (const cv::Point neighbor :
             {coordinates, coordinates + cv::Point{1, 0}, coordinates + cv::Point{0, 1},
              coordinates + cv::Point{1, 1}}) {
            const double neighbor_depth = neighbor.inside({{}, depth.size()})
                                              ? get_depth_in_metres(depth, neighbor, pair.options)
                                              : NAN;
            const cv::Vec2d corner = project_or_nan(
                pair.target,
                to_target_point({neighbor.x - 0.5, neighbor.y - 0.5},
                                std::abs(neighbor_depth - patch_depth) < 0.03 * patch_depth
                                    ? neighbor_depth
                                    : patch_depth));
            low = {std::fmin(low[0], corner[0] - margin), std::fmin(low[1], corner[1] - margin)};
            high = {std::fmax(high[0], corner[0] + margin), std::fmax(high[1], corner[1] + margin)};
        }
        for (int y = 0; distance > 0 && y < z_buffer.rows && y <= high[1]; ++y) {
            for (int x = 0; y >= low[1] && x < z_buffer.cols && x <= high[0]; ++x) {
                z_buffer(y, x) = x >= low[0] ? std::min(z_buffer(y, x), distance) : z_buffer(y, x);
            }
        }
    }
    return z_buffer;
}

/// Checks that `actual` lies between the references for patches that are slightly larger and
/// slightly smaller than those of the kernel.
assertion_result check_registration(const cv::Mat& actual, const camera_pair& pair,
                                    const cv::Mat& depth) {
    const cv::Mat1d lower_bound = compute_reference(pair, depth, 1.0 / 64 + 0.005);
    const cv::Mat1d upper_bound = compute_reference(pair, depth, 1.0 / 64 - 0.005);
    const double tolerance =
        1e-4 + (actual.depth() == CV_16U ? 0.5 / pair.options.units_per_metre : 0);
    assertion_result result{cv::countNonZero(actual) > 0};
    for (int index = 0; result && index < static_cast<int>(actual.total()); ++index) {
        const cv::Point coordinates{index % actual.cols, index / actual.cols};
        const double metres =
            std::fmin(get_depth_in_metres(actual, coordinates, pair.options), INFINITY);
        result = metres >= lower_bound(coordinates) - tolerance &&
                 metres <= upper_bound(coordinates) + tolerance;
        if (!result) {
            result.message() << coordinates << " is " << metres << ", expected "
                             << lower_bound(coordinates) << " to " << upper_bound(coordinates);
        }
    }
    return result;
}

/// Returns the depth of a slanted wall at about 2 m, with a board in front of it at 1 m.
cv::Mat1d make_board_scene(cv::Size size) {
    cv::Mat1d metres{size};
    for (int x = 0; x < size.width; ++x) {
        metres.col(x) = 1.8 + 0.3 * x / size.width;
    }
    metres({size.width / 3, size.height / 3, size.width / 3, size.height / 3}) = 1;
    return metres;
}

cv::Mat register_on_device(const device& gpu, const camera_pair& pair, const cv::Mat& depth) {
    const frame result{gpu, format::of(depth.type()), pair.target.size()};
    depth_camera{{gpu, pair.source}, pair.options}.register_to({gpu, pair.target, pair.target_pose},
                                                               upload(gpu, depth), result);
    return download(result);
}

pose make_translated_pose(const cv::Vec3d& position) {
    return pose::from_extrinsics(cv::Matx33d::eye(), -position);
}

camera make_pinhole_camera(cv::Size size) {
    return camera{{640, 480}, {525, 525, 319.5, 239.5}}.scaled(size);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(registration, device_fixture)

BOOST_AUTO_TEST_CASE(registration_matches_reference_for_lens_pairs_and_lane_counts) {
    const std::vector<test_camera> lenses = make_test_cameras();
    const pose relative_pose = pose::look_at({0.08, -0.02, 0.01}, {0, 0.1, 2}, {0.2, -1, 0});
    // This far from the origin, floats are too coarse to compute the relative pose.
    const pose rig_pose = make_translated_pose({4e5, -3e6, 10}) * make_oblique_pose();
    cv::RNG random{3};
    std::size_t iteration = 0;
    for (const int lane_count : get_tested_lane_counts()) {
        const device lane_device = open_device_with_lanes(lane_count);
        for (std::size_t index = 0; index < select_for_simulator<std::size_t>(lenses.size(), 2);
             ++index, ++iteration) {
            const test_camera& source_lens = lenses[index];
            const test_camera& target_lens = lenses[(index * 5 + lane_count) % lenses.size()];
            BOOST_TEST_INFO_SCOPE(lane_count << " lanes, " << source_lens.name << " to "
                                             << target_lens.name);
            const bool uses_range = source_lens.max_angle > 90 * degree || iteration % 4 == 3;
            const camera_pair pair{
                source_lens.camera.scaled(select_for_simulator(
                    iteration % 2 == 0 ? cv::Size{49, 35} : cv::Size{32, 24}, {17, 5})),
                target_lens.camera.scaled(select_for_simulator(
                    iteration % 3 == 0 ? cv::Size{21, 17} : cv::Size{83, 59}, {19, 7})),
                relative_pose,
                {5000, uses_range ? depth_measure::range : depth_measure::z}};
            cv::Mat depth = encode_depth(make_board_scene(pair.source.size()),
                                         random(2) == 0 ? CV_16U : CV_32F, pair.options);
            invalidate_random_readings(depth, 0.05, random);
            const guarded_frame input{lane_device, depth, {4 * random(3), 4 * random(3)}};
            const guarded_frame output{
                lane_device,
                make_noise(pair.target.size(), random(2) == 0 ? CV_16U : CV_32F),
                {4 * random(3), 4 * random(3)}};
            depth_camera{{lane_device, pair.source, rig_pose}, pair.options}.register_to(
                {lane_device, pair.target, rig_pose * relative_pose}, input.frame(),
                output.frame());
            const cv::Mat result = read_raw_plane(output.frame());
            BOOST_TEST(check_registration(result, pair, depth));
            BOOST_TEST(output.check_contents(result));
        }
    }
}

BOOST_AUTO_TEST_CASE(in_place_registration_to_same_camera_is_identity) {
    const device_camera source_camera{
        gpu, make_euroc_camera().scaled(select_for_simulator<cv::Size>({75, 48}, {9, 5})),
        make_oblique_pose()};
    cv::Mat depth = make_noise(source_camera.camera().size(), CV_16U);
    cv::RNG random{4};
    invalidate_random_readings(depth, 0.2, random);
    const frame depth_frame = upload(gpu, depth);
    depth_camera{source_camera}.register_to(source_camera, depth_frame, depth_frame);
    BOOST_TEST(check_bytes_equal(download(depth_frame), depth));
}

BOOST_AUTO_TEST_CASE(magnification_leaves_no_holes, *skip_on_simulator()) {
    const camera_pair pair{make_pinhole_camera({320, 240}), make_pinhole_camera({640, 480}), {}};
    BOOST_TEST(check_bytes_equal(register_on_device(gpu, pair, cv::Mat1w(240, 320, 1000)),
                                 cv::Mat1w(480, 640, 1000)));
}

BOOST_AUTO_TEST_CASE(parallax_leaves_no_cracks_in_slanted_plane, *skip_on_simulator()) {
    // The wall is z = 1 + 0.8 x + 0.3 y, and fills the narrower view of the target camera.
    const cv::Vec3d normal{-0.8, -0.3, 1};
    const camera_pair pair{make_pinhole_camera({160, 120}),
                           make_pinhole_camera({1120, 840}).cropped({340, 270, 440, 300}),
                           pose::look_at({0.2, 0.1, 0}, {0, 0, 1}, {0.3, -1, 0})};
    const auto render_wall = [&](const camera& lens, const pose& camera_pose) {
        return transform_elements(
            make_coordinate_image(lens.size()), [&](const cv::Vec2d& position) {
                const cv::Vec3d ray =
                    camera_pose.rotation() * unproject_depth(lens, position, 1, depth_measure::z);
                return (1 - normal.dot(camera_pose.position())) / normal.dot(ray);
            });
    };
    const cv::Mat depth = encode_depth(render_wall(pair.source, {}), CV_32F, {});
    // The tolerance is the largest depth difference between adjacent readings, 1 cm.
    BOOST_TEST(check_near(0.01, register_on_device(gpu, pair, depth),
                          render_wall(pair.target, pair.target_pose)));
}

BOOST_AUTO_TEST_CASE(near_surface_occludes_far_surface) {
    // The board moves left by 4 pixels and the wall by 2. The disoccluded pixels are 0.
    const camera row_camera{{12, 1}, {40, 40, 5.5, 0}};
    const cv::Mat depth = make_row<float>({2, 2, 2, 2, 2, 2, 1, 1, 2, 2, NAN, 2});
    BOOST_TEST(check_bytes_equal(
        register_on_device(gpu, {row_camera, row_camera, make_translated_pose({0.1, 0, 0})}, depth),
        make_row<float>({2, 2, 1, 1, 0, 0, 2, 2, 0, 2, 0, 0})));
}

BOOST_AUTO_TEST_CASE(negative_or_overflowing_depth_is_missing) {
    const camera lens = make_pinhole_camera({4, 3});
    for (const double z_offset : {61.0, -6.0}) {
        const camera_pair pair{lens, lens, make_translated_pose({0, 0, z_offset})};
        BOOST_TEST(cv::countNonZero(register_on_device(gpu, pair, cv::Mat1w(3, 4, 60'000))) == 0);
    }
}

BOOST_AUTO_TEST_SUITE_END()
