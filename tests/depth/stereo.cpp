#include <opencv2/calib3d.hpp>
#include <opencv2/features2d.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include "apps/corpus.hpp"
#include "depth/depth_reference.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

rig make_small_rig() {
    const camera lens =
        make_euroc_camera().scaled(select_for_simulator<cv::Size>({75, 48}, {19, 12}));
    return {
        {{"left", lens, pose{}},
         {"right", lens, pose::from_extrinsics(make_yaw_rotation(1.5), {-0.11, 0.002, 0.001})}}};
}

/// Returns the maximum error, in pixels, over a few points that both cameras see. Each point must
/// lie on the same row in both outputs, and plan::to_source() must map it to its projections in the
/// unrectified cameras.
double compute_max_reprojection_error(const stereo_rectifier& rectifier, const rig_camera& first,
                                      const rig_camera& second) {
    const stereo_rectification views = rectifier.geometry();
    const cv::Size size = views.first.camera.size();
    double max_error = 0;
    for (const cv::Vec2d& relative_position : {cv::Vec2d{0.5, 0.5}, {0.35, 0.3}, {0.7, 0.6}}) {
        const cv::Point2d position{relative_position[0] * size.width,
                                   relative_position[1] * size.height};
        const double z = 60 * cv::norm(views.baseline);
        const cv::Vec3d point = unproject_depth(views.first.camera, position, z, depth_measure::z);
        const cv::Point2d match = project_or_nan(views.second.camera, point - views.baseline);
        const cv::Vec3d first_camera_point = views.first.rotation.t() * point;
        const cv::Vec3d second_camera_point =
            transform_to_world(second.mount->inverse() * *first.mount, first_camera_point);
        max_error = std::max({max_error, std::abs(match.y - position.y),
                              cv::norm(rectifier.plans()[0].to_source(position).value() -
                                       first.camera.project(first_camera_point).value()),
                              cv::norm(rectifier.plans()[1].to_source(match).value() -
                                       second.camera.project(second_camera_point).value())});
    }
    return max_error;
}

/// Returns the median row difference between corners in `first` and their matches in `second`. A
/// match counts if it tracks back to its corner. The tracker has no epipolar constraint.
float compute_median_row_error(const cv::Mat& first, const cv::Mat& second) {
    cv::Mat left;
    cv::Mat right;
    cv::equalizeHist(first, left);  // The exposures differ.
    cv::equalizeHist(second, right);
    std::vector<cv::Point2f> corners;
    std::vector<cv::Point2f> matches;
    std::vector<cv::Point2f> backtracked;
    std::vector<uchar> is_tracked;
    cv::goodFeaturesToTrack(left, corners, 500, 0.01, 10);
    cv::calcOpticalFlowPyrLK(left, right, corners, matches, is_tracked, cv::noArray());
    cv::calcOpticalFlowPyrLK(right, left, matches, backtracked, is_tracked, cv::noArray());
    std::vector<float> row_errors;
    for (std::size_t index = 0; index < corners.size(); ++index) {
        if (is_tracked[index] != 0 && cv::norm(backtracked[index] - corners[index]) < 1) {
            row_errors.push_back(std::abs(corners[index].y - matches[index].y));
        }
    }
    BOOST_TEST_REQUIRE(row_errors.size() > 100U);
    std::ranges::sort(row_errors);
    BOOST_TEST_MESSAGE(row_errors.size() << " matches have a median row error of "
                                         << row_errors[row_errors.size() / 2]);
    return row_errors[row_errors.size() / 2];
}

rig read_corpus_rig(std::initializer_list<std::string> names) {
    std::vector<std::filesystem::path> files;
    for (const std::string& name : names) {
        files.emplace_back(get_corpus_path("calibration/" + name));
    }
    return read_rig(files);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(stereo, device_fixture)

BOOST_AUTO_TEST_CASE(rectifier_matches_opencv_maps) {
    const rig stereo_rig = make_small_rig();
    const stereo_rectifier rectifier{gpu, stereo_rig, format::pair32f};
    const cv::Mat2f left = make_coordinate_image(stereo_rig.at("left").camera.size());
    const cv::Mat2f right = left * 2;
    std::array<cv::Mat, 2> host_outputs;
    rectifier.run(left, right, host_outputs[0], host_outputs[1]);
    const std::array<frame, 2> allocated = rectifier.run(upload(gpu, left), upload(gpu, right));
    const std::array<frame, 2> in_place{upload(gpu, left), upload(gpu, right)};
    rectifier.run(in_place[0], in_place[1], in_place[0], in_place[1]);

    const stereo_rectification views = rectifier.geometry();
    const cv::Rect inner{3, 3, left.cols - 6, left.rows - 6};
    for (const int view_index : {0, 1}) {
        const camera& lens = stereo_rig.cameras[view_index].camera;
        const rectification& view = view_index == 0 ? views.first : views.second;
        cv::Mat map;
        cv::initUndistortRectifyMap(lens.intrinsics().matrix(), lens.distortion(), view.rotation,
                                    view.camera.intrinsics().matrix(), left.size(), CV_32FC2, map,
                                    cv::noArray());
        BOOST_TEST(
            check_near(1e-3, host_outputs[view_index](inner), map(inner) * (view_index + 1)));
        BOOST_TEST(check_bytes_equal(download(allocated[view_index]), host_outputs[view_index]));
        BOOST_TEST(check_bytes_equal(download(in_place[view_index]), host_outputs[view_index]));
    }
}

BOOST_AUTO_TEST_CASE(targets_may_overlap_sources_but_not_each_other) {
    const rig stereo_rig = make_small_rig();
    const stereo_rectifier rectifier{gpu, stereo_rig, format::pair32f};
    cv::Mat left = make_coordinate_image(stereo_rig.at("left").camera.size());
    cv::Mat right = left * 2;
    const std::array<frame, 2> frames{upload(gpu, left), upload(gpu, right)};
    const std::array<frame, 2> expected = rectifier.run(frames[0], frames[1]);

    FERRY_CHECK_ERROR("second image", rectifier.run(left, right.row(0), left, right));
    FERRY_CHECK_ERROR("second image", rectifier.run(frames[0], frame{}, frames[0], frames[1]));
    FERRY_CHECK_ERROR("overlap", rectifier.run(left, right, left, left));
    FERRY_CHECK_ERROR("overlap", rectifier.run(frames[0], frames[1], frames[0], frames[0]));
    const cv::Mat canvas(left.rows, 2 * left.cols, left.type());
    const frame device_canvas = upload(gpu, canvas);
    const cv::Rect first_half{{}, left.size()};
    const cv::Rect second_half = first_half + cv::Point{left.cols, 0};
    const cv::Rect straddling = second_half - cv::Point{1, 0};
    FERRY_CHECK_ERROR("overlap",
                      rectifier.run(left, right, canvas(first_half), canvas(straddling)));
    FERRY_CHECK_ERROR("overlap",
                      rectifier.run(frames[0], frames[1], device_canvas.region(straddling),
                                    device_canvas.region(first_half)));
    rectifier.run(left, right, canvas(first_half), canvas(second_half));
    rectifier.run(frames[0], frames[1], device_canvas.region(first_half),
                  device_canvas.region(second_half));
    BOOST_TEST(check_bytes_equal(canvas(second_half), download(expected[1])));
    BOOST_TEST(check_bytes_equal(download(device_canvas), canvas));
    rectifier.run(left, right, right, left);
    rectifier.run(frames[0], frames[1], frames[1], frames[0]);
    BOOST_TEST(check_bytes_equal(right, download(expected[0])));
    BOOST_TEST(check_bytes_equal(left, download(expected[1])));
    BOOST_TEST(check_bytes_equal(download(frames[1]), right));
    BOOST_TEST(check_bytes_equal(download(frames[0]), left));

    // Headers over external memory have no common allocation that would reveal their overlap.
    cv::Mat memory;
    cv::vconcat(right.row(0), right, memory);
    const cv::Mat target{right.size(), right.type(), memory.ptr(0)};
    const cv::Mat second{right.size(), right.type(), memory.ptr(1)};
    cv::Mat result;
    rectifier.run(left, second, target, result);
    BOOST_TEST(check_bytes_equal(result, download(rectifier.run(frames[0], frames[1])[1])));
}

BOOST_AUTO_TEST_CASE(geometry_reflects_further_steps) {
    const rig stereo_rig = make_small_rig();
    const stereo_rectifier resizing_rectifier{
        gpu, stereo_rig, format::mono8, {.then = {resize({15, 9})}}};
    BOOST_TEST(resizing_rectifier.geometry().second.camera.size() == cv::Size(15, 9));
    BOOST_TEST(compute_max_reprojection_error(resizing_rectifier, stereo_rig.cameras[0],
                                              stereo_rig.cameras[1]) < 1e-6);
    FERRY_CHECK_ERROR(
        "without a camera",
        stereo_rectifier(gpu, stereo_rig, format::mono8, {.then = {rotate(10)}}).geometry());
}

BOOST_AUTO_TEST_CASE(stored_rectification_is_used_only_if_it_aligns_the_pair) {
    rig stereo_rig = make_small_rig();
    const camera stored{{16, 10}, {9, 9, 8, 5}};
    const stereo_rectification views =
        rectify_stereo(stereo_rig.cameras[0], stereo_rig.cameras[1], stored);
    stereo_rig.cameras[0].rectified = views.first;
    stereo_rig.cameras[1].rectified = views.second;
    const auto get_first_camera = [&](const stereo_options& options) {
        const stereo_rectifier rectifier{gpu, stereo_rig, format::mono8, options};
        BOOST_TEST(compute_max_reprojection_error(rectifier, stereo_rig.cameras[0],
                                                  stereo_rig.cameras[1]) < 1e-6);
        return rectifier.geometry().first.camera;
    };
    BOOST_TEST((get_first_camera({}) == stored));
    const camera common = stored.scaled({8, 5});
    BOOST_TEST((get_first_camera({.common = common}) == common));
    stereo_rig.cameras[1].rectified->rotation = make_yaw_rotation(2) * views.second.rotation;
    BOOST_TEST((get_first_camera({}) != stored));
}

BOOST_AUTO_TEST_CASE(invalid_rig_throws) {
    rig stereo_rig = make_small_rig();
    FERRY_CHECK_ERROR("two cameras",
                      stereo_rectifier(gpu, rig{{stereo_rig.cameras[0]}}, format::mono8));
    stereo_rig.cameras[1].camera = camera{{}, {50, 50, 30, 20}};
    FERRY_CHECK_ERROR("stereo_options::size", stereo_rectifier(gpu, stereo_rig, format::mono8));
    stereo_rig = make_small_rig();
    stereo_rig.cameras[1].mount.reset();
    FERRY_CHECK_ERROR("mounted", stereo_rectifier(gpu, stereo_rig, format::mono8));
}

BOOST_AUTO_TEST_CASE(rectifier_aligns_rows_for_corpus_calibrations,
                     *boost::unit_test::precondition(has_corpus) * skip_on_simulator()) {
    for (rig corpus_rig :
         {read_corpus_rig({"euroc/cam0_sensor.yaml", "euroc/cam1_sensor.yaml"}),
          read_corpus_rig({"ros/zed_left.yaml", "ros/zed_right.yaml"}),
          read_corpus_rig({"opencv/stereo_zed_intrinsics.yml", "opencv/stereo_zed_extrinsics.yml"}),
          read_corpus_rig({"kalibr/euroc_equidistant_camchain.yaml"}),
          read_corpus_rig({"kalibr/euroc_radtan_imucam_chain.yaml"}),
          read_corpus_rig({"kalibr/double_sphere_3cam_camchain.yaml"}),
          read_corpus_rig({"kitti/2011_09_26_calib_cam_to_cam.txt"})}) {
        for (std::size_t index = 0; index + 1 < corpus_rig.cameras.size(); index += 2) {
            const rig_camera& first = corpus_rig.cameras[index];
            const rig_camera& second = corpus_rig.cameras[index + 1];
            BOOST_TEST_INFO_SCOPE(first.name << ' ' << first.camera.size());
            const cv::Size size =
                first.camera.size().empty() ? cv::Size{1280, 720} : first.camera.size();
            const stereo_rectifier rectifier{gpu, first, second, format::mono8, {.size = size}};
            BOOST_TEST(compute_max_reprojection_error(rectifier, first, second) < 0.1);
            BOOST_TEST((!first.rectified ||
                        rectifier.geometry().first.rotation == first.rectified->rotation));
        }
    }
}

BOOST_AUTO_TEST_CASE(rectifier_aligns_features_of_euroc_images,
                     *boost::unit_test::precondition(has_corpus) * skip_on_simulator()) {
    cv::Mat left =
        cv::imread(get_corpus_path("images/stereo/euroc_cam0.png"), cv::IMREAD_GRAYSCALE);
    cv::Mat right =
        cv::imread(get_corpus_path("images/stereo/euroc_cam1.png"), cv::IMREAD_GRAYSCALE);
    BOOST_TEST(compute_median_row_error(left, right) > 5);
    const rig stereo_rig = read_corpus_rig({"euroc/cam0_sensor.yaml", "euroc/cam1_sensor.yaml"});
    stereo_rectifier{gpu, stereo_rig, format::mono8}.run(left, right, left, right);
    BOOST_TEST(compute_median_row_error(left, right) < 0.5);
}

BOOST_AUTO_TEST_CASE(disparity_to_depth_converts_valid_and_zeroes_invalid_values) {
    const cv::Mat disparities = make_row<float>({9, 4.5, 0.5, 0, -1, NAN, INFINITY});
    for (const int lane_count : get_tested_lane_counts()) {
        BOOST_TEST(check_near(1e-5,
                              run_on_host(open_device_with_lanes(lane_count),
                                          {disparity_to_depth(450, 0.11)}, disparities),
                              make_row<float>({5.5, 11, 99, 0, 0, 0, 0})));
    }
    const step to_millimetres =
        disparity_to_depth(450, 0.11, {.target = format::depth16, .units_per_pixel = 256});
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {to_millimetres}, make_row<ushort>({9 * 256, 194, 193, 0})),
        make_row<ushort>({5500, 65'320, 0, 0})));
}

BOOST_AUTO_TEST_CASE(int16_disparities_keep_their_sign) {
    cv::Mat1s disparities;
    cv::repeat(make_row<short>({144, -16, 0, -32768, 32767}), 2, 9, disparities);
    cv::Mat1f float_disparities;
    disparities.convertTo(float_disparities, CV_32F);
    for (const int lane_count : get_tested_lane_counts()) {
        BOOST_TEST(check_bytes_equal(
            run_on_host(open_device_with_lanes(lane_count), {}, disparities), float_disparities));
    }
    cv::Mat1f depths;
    cv::repeat(make_row<float>({792.0F / 32767, 0, 0, 0, 5.5}), 2, 9, depths);
    const pipeline mirrored{flip(flip_axis::horizontal), convert(format::mono32f),
                            disparity_to_depth(450, 0.11)};
    BOOST_TEST(check_near(1e-5, run_on_host(gpu, mirrored, disparities), depths));
    const pipeline rescaled{flip(flip_axis::horizontal), scale(1.0 / 16),
                            disparity_to_depth(450, 0.11)};
    BOOST_TEST(check_near(1e-5, run_on_host(gpu, rescaled, disparities), depths));
    FERRY_CHECK_ERROR("mono16s", plan(gpu, {convert(format::of(CV_16S))}, format::mono8, {4, 4}));
}

BOOST_AUTO_TEST_CASE(sgbm_disparities_convert_to_plane_depth, *skip_on_simulator()) {
    const cv::Mat wall = make_noise({105, 24}, CV_8U);
    cv::Mat disparity;
    cv::StereoSGBM::create(0, 16, 5)->compute(wall.colRange(0, 96), wall.colRange(9, 105),
                                              disparity);
    const cv::Mat depth = run_on_host(gpu, {disparity_to_depth(450, 0.11)}, disparity);
    // The matcher has no result in the first 16 columns, and an error of up to 0.25 pixels.
    BOOST_TEST(cv::countNonZero(depth.colRange(0, 16)) == 0);
    BOOST_TEST(check_near(0.16, depth.colRange(20, 90), cv::Mat1f(24, 70, 5.5F)));
}

BOOST_AUTO_TEST_CASE(disparity_to_depth_supports_any_baseline_direction) {
    const camera first{{1, 1}, {450, 460, 3, -2}};
    const cv::Vec3d point{0.1, 0.2, 1.5};
    for (const cv::Vec3d& baseline : {cv::Vec3d{0.11, 0, 0}, {-0.11, 0, 0}, {0, 0.2, 0}}) {
        const camera second{{1, 1},
                            {450, 460, baseline[1] == 0 ? 10.0 : 3, baseline[1] == 0 ? -2.0 : 4}};
        const auto disparity = static_cast<float>(
            cv::norm(project_or_nan(first, point) - project_or_nan(second, point - baseline)));
        const stereo_rectification views{
            {first, cv::Matx33d::eye()}, {second, cv::Matx33d::eye()}, baseline};
        const plan to_depth{gpu, {disparity_to_depth(views)}, format::mono32f, {1, 1}};
        BOOST_TEST(
            check_near(1e-6, run_on_host(to_depth, make_row({disparity})), make_row({1.5F})));
        BOOST_TEST((to_depth.output().camera == first));
    }
}

BOOST_AUTO_TEST_CASE(disparity_to_depth_rejects_invalid_arguments) {
    const auto make_plan = [&](const step& conversion, const format& input = format::mono32f) {
        return plan{gpu, {conversion}, input, {4, 4}};
    };
    FERRY_CHECK_ERROR("mono", make_plan(disparity_to_depth(450, 0.1), format::bgr8));
    FERRY_CHECK_ERROR("focal_length", make_plan(disparity_to_depth(NAN, 0.1)));
    FERRY_CHECK_ERROR("baseline", make_plan(disparity_to_depth(450, -0.1)));
    FERRY_CHECK_ERROR("depth16",
                      make_plan(disparity_to_depth(450, 0.1, {.target = format::mono8})));
    const rig stereo_rig = make_small_rig();
    FERRY_CHECK_ERROR("4x4", make_plan(disparity_to_depth(
                                 rectify_stereo(stereo_rig.cameras[0], stereo_rig.cameras[1]))));
}

BOOST_AUTO_TEST_SUITE_END()
