#include <opencv2/calib3d.hpp>

#include <ferry/device_camera.hpp>

#include "bench/jobs/families.hpp"
#include "bench/jobs/lenses.hpp"

namespace ferry::apps::bench {
namespace {

/// Compares `method` with `convert_row`, which calls OpenCV on the points of one row. OpenCV's
/// point functions are single-threaded, so the rows run in parallel.
workload prepare_point_conversion(const camera& lens, const format& output, double level,
                                  void (device_camera::*method)(const frame&, const frame&) const,
                                  const auto& convert_row) {
    const auto convert_rows = [=](operands<cv::Mat>& io) {
        io.output.create(io.inputs[0].size(), output.mat_type());
        cv::parallel_for_({0, io.output.rows}, [&](const cv::Range& rows) {
            for (int y = rows.start; y < rows.end; ++y) {
                convert_row(io.inputs[0].row(y).reshape(0, io.output.cols),
                            io.output.row(y).reshape(0, io.output.cols));
            }
        });
    };
    const auto make_operation = [=](const ferry::device& device) -> device_operation {
        const device_camera projector{device, lens};
        return {{output, lens.size()},
                [=](auto& io) { (projector.*method)(io.inputs[0], io.output); }};
    };
    return {.baselines = {library_call{.on_mat = convert_rows}},
            .make_operation = make_operation,
            .level = level};
}

workload prepare_project(const image_spec& input) {
    const camera lens = make_mild_lens(input.size);
    const auto project_row = [=](const cv::Mat& points, const cv::Mat& pixels) {
        cv::projectPoints(points, cv::Vec3d{}, cv::Vec3d{}, lens.intrinsics().matrix(),
                          lens.distortion(), pixels);
    };
    return prepare_point_conversion(lens, format::pair32f, 0.01, &device_camera::project,
                                    project_row);
}

workload prepare_unproject(const image_spec& input) {
    const camera lens = make_mild_lens(input.size);
    const auto unproject_row = [=](const cv::Mat& pixels, const cv::Mat& rays) {
        std::vector<cv::Point2f> points;
        cv::undistortPoints(pixels, points, lens.intrinsics().matrix(), lens.distortion());
        std::ranges::transform(points, cv::Mat_<cv::Vec3f>(rays)[0], [](const cv::Point2f& point) {
            return cv::normalize(cv::Vec3f{point.x, point.y, 1});
        });
    };
    return prepare_point_conversion(lens, format::xyz32f, 1e-5, &device_camera::unproject,
                                    unproject_row);
}

}  // namespace

std::vector<job> make_projection_jobs() {
    return {
        {"project", prepare_project, format::xyz32f},
        {"unproject", prepare_unproject, format::pair32f},
    };
}

}  // namespace ferry::apps::bench
