#include <algorithm>

#include <opencv2/calib3d.hpp>  // Declares cv::boundingRect in OpenCV 5.

#include <ferry/merges.hpp>

#include "bench/jobs/families.hpp"
#include "bench/jobs/lenses.hpp"
#include "bench/jobs/library_calls.hpp"

namespace ferry::apps::bench {
namespace {

workload prepare_merge(const step& merge, std::vector<baseline> baselines,
                       const image_spec& input) {
    return {.baselines = std::move(baselines),
            .make_operation = [=](const ferry::device& device) -> device_operation {
                const plan merger{device, {merge}, input};
                return {merger.output(),
                        [=](operands<frame>& io) { merger.merge(io.inputs, io.output); }};
            }};
}

workload prepare_blend(const image_spec& input) {
    const auto run = [](auto& io) {
        cv::addWeighted(io.inputs[0], 0.4, io.inputs[1], 0.6, 0, io.output);
    };
    return prepare_merge(blend({0.4, 0.6}), {make_call(run, {"blend", {0.4 * 255, 0.6 * 255}})},
                         input);
}

workload prepare_difference(const image_spec& input) {
    const auto run = [](auto& io) { cv::absdiff(io.inputs[0], io.inputs[1], io.output); };
    return prepare_merge(absolute_difference(), {make_call(run, {"difference"})}, input);
}

/// The remap table and the blending weights of one camera of a surround view.
struct ground_projection {
    ground_projection(const placed_camera& view, const ground_grid& grid)
        : map(grid.size), weights(grid.size) {
        const cv::Size max_position = view.camera.size() - cv::Size{1, 1};
        const cv::Matx33d world_to_camera = view.pose.rotation().t();
        // This projects each point, because OpenCV's fisheye maps end at 90 degrees.
        map.forEach([&](cv::Point2f& position, const int* index) {
            const cv::Vec3d point = grid.origin + index[1] * grid.across + index[0] * grid.down;
            const auto [x, y] =
                view.camera.project(world_to_camera * (point - view.pose.position()))
                    .value_or(cv::Point2d{-1, -1});
            position = cv::Point2d{x, y};
            weights(index) = static_cast<float>(
                std::max(std::min({x, y, max_position.width - x, max_position.height - y}), 0.0));
        });
    }

    cv::Mat_<cv::Point2f> map;
    cv::Mat_<float> weights;
};

/// Remaps each camera only within the bounding box of its coverage, and accumulates the results
/// with precomputed weights. Each camera has three tables: two maps and the weights.
library_call make_stitch_call(const std::vector<ground_projection>& projections, int map_type) {
    const cv::Size size = projections[0].map.size();
    cv::Mat weight_sum(size, CV_32F, 1e-9);
    for (const ground_projection& projection : projections) {
        weight_sum += projection.weights;
    }
    std::vector<cv::Rect> areas;
    std::vector<cv::Mat> tables;
    for (const auto& [map, weights] : projections) {
        const cv::Rect area = areas.emplace_back(cv::boundingRect(cv::Mat{weights > 0}));
        std::ranges::copy(convert_maps({map(area)}, map_type), std::back_inserter(tables));
        cv::Mat normalized;
        cv::divide(weights(area), weight_sum(area), normalized, 255, CV_8U);
        cv::cvtColor(normalized, tables.emplace_back(), cv::COLOR_GRAY2BGR);
    }
    const auto stitch = [=](auto& io) {
        io.output.create(size, CV_8UC3);
        io.output.setTo(0);
        for (std::size_t index = 0; index < areas.size(); ++index) {
            auto& warped = io.scratch[index];
            cv::remap(io.inputs[index], warped, io.tables[3 * index], io.tables[3 * index + 1],
                      cv::INTER_LINEAR);
            cv::multiply(warped, io.tables[3 * index + 2], warped, 1 / 255.0);
            cv::add(io.output(areas[index]), warped, io.output(areas[index]));
        }
    };
    return make_call(stitch, {}, tables);
}

/// Projects four fisheye cameras around a car onto a 12 m square of ground.
workload prepare_surround_view(const image_spec& input) {
    const int side = std::min(input.size.width, input.size.height);
    const ground_grid grid{{side, side}, {-6, 6, 0}, {12.0 / side, 0, 0}, {0, -12.0 / side, 0}};
    std::vector<placed_camera> cameras;
    std::vector<ground_projection> projections;
    for (const cv::Vec3d& mount : {cv::Vec3d{0, 2, 0}, {1, 0, 0}, {0, -2, 0}, {-1, 0, 0}}) {
        const cv::Vec3d up{0, 0, 1};
        cameras.push_back({make_fisheye_lens(input.size),
                           pose::look_at(mount + up, mount + 1.5 * cv::normalize(mount), up)});
        projections.emplace_back(cameras.back(), grid);
    }
    workload result = prepare_merge(surround_view(cameras, grid), {}, input);
    result.read_fraction = 0.5;  // The other half of each image shows the sky.
    result.max_error = 255;      // The output is discontinuous at the edge of the coverage.
    for (const int map_type : map_types) {
        result.baselines.emplace_back(make_stitch_call(projections, map_type));
    }
    return result;
}

}  // namespace

std::vector<job> make_merge_jobs() {
    return {
        {"blend", prepare_blend, format::bgr8, {format::bgr8}},
        {"difference", prepare_difference, format::bgr8, {format::bgr8}},
        {"surround-view", prepare_surround_view, format::bgr8, std::vector(3, format::bgr8)},
    };
}

}  // namespace ferry::apps::bench
