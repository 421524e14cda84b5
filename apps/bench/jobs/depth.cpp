#include <limits>

#ifdef FERRY_BENCH_RGBD
#include <opencv2/rgbd/depth.hpp>
#endif

#include <ferry/depth.hpp>
#include <ferry/stereo.hpp>

#include "bench/jobs/cpp_baselines.hpp"
#include "bench/jobs/families.hpp"
#include "bench/jobs/lenses.hpp"
#include "bench/jobs/library_calls.hpp"

namespace ferry::apps::bench {
namespace {

/// Returns a workload whose first baseline is the C++ `loop`, and whose level is 0.1 mm.
workload prepare_depth_workload(operation<cv::Mat> loop,
                                std::function<device_operation(const device&)> make_operation) {
    workload result{.baselines = {library_call{.on_mat = std::move(loop)}},
                    .make_operation = std::move(make_operation),
                    .level = 1e-4};
    result.baselines[0].is_cpp_loop = true;
    return result;
}

auto make_cloud_factory(const camera& lens, const pose& camera_pose, const format& output) {
    return [=](const ferry::device& device) -> device_operation {
        const depth_camera sensor{{device, lens, camera_pose}};
        return {{output, lens.size()}, [=](operands<frame>& io) {
                    io.inputs.size() == 1 ? sensor.to_cloud(io.inputs[0], io.output)
                                          : sensor.to_cloud(io.inputs[0], io.inputs[1], io.output);
                }};
    };
}

workload prepare_pinhole_cloud(const image_spec& input) {
    const camera lens = make_strong_lens(input.size).undistorted();
    const cv::Matx33f matrix = lens.intrinsics().matrix();
    workload result = prepare_depth_workload(
        [=](auto& io) { compute_pinhole_cloud(io.inputs[0], matrix, io.output); },
        make_cloud_factory(lens, {}, format::xyz32f));
#ifdef FERRY_BENCH_RGBD
    result.baselines.emplace_back(library_call{
        .on_mat = [=](auto& io) { cv::rgbd::depthTo3d(io.inputs[0], matrix, io.output); }});
#endif
    return result;
}

/// Applies lens distortion and a pose. The C++ loop has both in a precomputed table of rays.
workload prepare_world_cloud(const format& output, const image_spec& input) {
    const camera lens = make_mild_lens(input.size);
    const pose camera_pose = pose::look_at({1, -2, 1.5}, {0, 3, 0}, {0, 0, 1});
    cv::Mat_<cv::Vec3f> rays(input.size);
    rays.forEach([&](cv::Vec3f& ray, const int* index) {
        const cv::Vec3d direction = lens.unproject(cv::Point2d(index[1], index[0])).value();
        ray = camera_pose.rotation() * direction / direction[2];
    });
    const auto loop = [=](operands<cv::Mat>& io) {
        compute_cloud(io.inputs[0], rays, camera_pose.position(),
                      io.inputs.size() > 1 ? io.inputs[1] : cv::Mat{}, io.output);
    };
    return prepare_depth_workload(loop, make_cloud_factory(lens, camera_pose, output));
}

/// The operation waits until the host has the point count, which the C++ loops also deliver.
device_operation make_point_list_operation(
    const ferry::device& device, cv::Size size,
    const std::function<void(const frame&, const point_list&)>& fill_list) {
    std::vector<point_list> lists;
    while (lists.size() < get_ring_length(size.area() * sizeof(cv::Vec3f))) {
        lists.emplace_back(device, format::xyz32f, size).storage().make_resident();
    }
    const auto run = [=, run_count = std::size_t{}](operands<frame>& io) mutable {
        const point_list& list = lists[run_count++ % lists.size()];
        fill_list(io.inputs[0], list);
        io.output = list.points();
    };
    return {{format::xyz32f, {size.area(), 1}}, run, true};
}

workload prepare_points(const image_spec& input) {
    const camera lens = make_strong_lens(input.size).undistorted();
    const cv::Matx33f matrix = lens.intrinsics().matrix();
    return prepare_depth_workload(
        [=](auto& io) { compute_pinhole_points(io.inputs[0], matrix, io.output); },
        [=](const ferry::device& device) {
            const depth_camera sensor{{device, lens}};
            return make_point_list_operation(device, input.size, [=](auto& depth, auto& list) {
                sensor.to_points(depth, list);
            });
        });
}

workload prepare_compact(const image_spec& input) {
    return prepare_depth_workload(
        [](auto& io) { compact_cloud(io.inputs[0], io.output); },
        [=](const auto& device) { return make_point_list_operation(device, input.size, compact); });
}

/// Registers depth to a color camera that is 25 mm beside the depth sensor.
workload prepare_register(const image_spec& input) {
    const camera lens = make_strong_lens(input.size).undistorted();
    const cv::Matx33f matrix = lens.intrinsics().matrix();
    const pose color_pose = pose::from_extrinsics(cv::Matx33d::eye(), {-0.025, 0.001, 0});
    const cv::Matx44f transform = color_pose.world_to_camera(axes::opencv);
    workload result = prepare_depth_workload(
        [=](auto& io) {
            register_depth(io.inputs[0], matrix, transform.get_minor<3, 4>(0, 0), io.output);
        },
        [=](const ferry::device& device) -> device_operation {
            const depth_camera sensor{{device, lens}};
            const device_camera color_camera{device, lens, color_pose};
            return {input,
                    [=](auto& io) { sensor.register_to(color_camera, io.inputs[0], io.output); }};
        });
    result.level = 16;  // In millimeters, for a scene that is 4 m deep.
    // A pixel on a depth edge may belong to either surface.
    result.max_error = std::numeric_limits<double>::max();
#ifdef FERRY_BENCH_RGBD
    const auto run = [=](operands<cv::Mat>& io) {
        cv::rgbd::registerDepth(matrix, matrix, cv::noArray(), transform, io.inputs[0], input.size,
                                io.output);
    };
    result.baselines.emplace_back(library_call{.on_mat = run}, loose_tolerance);
#endif
    return result;
}

workload prepare_disparity(const image_spec& /*input*/) {
    constexpr double focal = 700;
    constexpr double baseline_length = 0.12;
    constexpr double units_per_pixel = 256;  // As in KITTI's files.
    constexpr float numerator = units_per_pixel * focal * baseline_length;
    const auto run = [](auto& io) {
        io.inputs[0].convertTo(io.output, CV_32F);
        cv::divide(numerator, io.output, io.output);
        cv::threshold(io.output, io.output, 2 * numerator, 0, cv::THRESH_TOZERO_INV);
    };
    workload result = prepare_depth_workload(
        [](auto& io) { convert_disparity(io.inputs[0], +numerator, io.output); }, {});
    result.steps = {
        disparity_to_depth(focal, baseline_length, {.units_per_pixel = units_per_pixel})};
    result.baselines.emplace_back(make_call(run));
    return result;
}

/// The output holds the rectified left image above the right one.
workload prepare_rectify_pair(const image_spec& input) {
    const rig_camera left{"left", make_strong_lens(input.size), pose{}};
    const rig_camera right{"right", make_strong_lens(input.size),
                           pose::look_at({0.11, 0.001, 0.002}, {0.1, 0.01, 1}, {0.005, -1, 0})};
    const stereo_rectification views = rectify_stereo(left, right);
    const std::vector maps{make_rectification_map(left.camera, views.first),
                           make_rectification_map(right.camera, views.second)};
    const cv::Size output_size{input.size.width, 2 * input.size.height};
    const cv::Rect top{{}, input.size};
    const cv::Rect bottom{{0, input.size.height}, input.size};
    workload result{.make_operation = [=](const ferry::device& device) -> device_operation {
        const stereo_rectifier rectifier{device, left, right, input.format};
        return {{input.format, output_size}, [=](operands<frame>& io) {
                    rectifier.run(io.inputs[0], io.inputs[1], io.output.region(top),
                                  io.output.region(bottom));
                }};
    }};
    const auto remap_pair = [=](auto& io) {
        io.output.create(output_size, io.inputs[0].type());
        cv::remap(io.inputs[0], io.output(top), io.tables[0], io.tables[1], cv::INTER_LINEAR);
        cv::remap(io.inputs[1], io.output(bottom), io.tables[2], io.tables[3], cv::INTER_LINEAR);
    };
    for (const int map_type : map_types) {
        result.baselines.emplace_back(make_call(remap_pair, {map_type == CV_32FC1 ? "remap" : ""},
                                                convert_maps(maps, map_type)));
    }
    return result;
}

workload prepare_depth_range(const image_spec& /*input*/) {
    const auto run = [](auto& io) {
        cv::threshold(io.inputs[0], io.output, 1299, 0, cv::THRESH_TOZERO);
        cv::threshold(io.output, io.output, 3000, 0, cv::THRESH_TOZERO_INV);
    };
    return {{depth_range(1.3, 3)}, {make_call(run, {"replace-outside", {1300, 3000}})}};
}

}  // namespace

std::vector<job> make_depth_jobs() {
    const auto prepare_color_cloud = std::bind_front(prepare_world_cloud, format::xyzrgb32f);
    return {
        {"cloud", prepare_pinhole_cloud, format::depth16},
        {"cloud-lens", std::bind_front(prepare_world_cloud, format::xyz32f), format::depth16},
        {"cloud-coloured", prepare_color_cloud, format::depth16, {format::bgr8}},
        {"points", prepare_points, format::depth16},
        {"compact", prepare_compact, format::xyz32f},
        {"register", prepare_register, format::depth16},
        {"disparity", prepare_disparity, format::mono16},
        {"depth-range", prepare_depth_range, format::depth16},
        {"rectify-pair", prepare_rectify_pair, format::mono8, {format::mono8}},
    };
}

}  // namespace ferry::apps::bench
