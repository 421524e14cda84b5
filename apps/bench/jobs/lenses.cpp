#include "bench/jobs/lenses.hpp"

#include <algorithm>

#include <opencv2/calib3d.hpp>

namespace ferry::apps::bench {
namespace {

/// The focal length is `focal_ratio` times the longer side. The principal point is off center.
camera make_lens(cv::Size size, double focal_ratio, lens_model model,
                 const std::vector<double>& distortion) {
    const double focal = focal_ratio * std::max(size.width, size.height);
    const intrinsics parameters{focal, focal, 0.502 * (size.width - 1), 0.497 * (size.height - 1)};
    return {size, parameters, model, distortion};
}

}  // namespace

camera make_mild_lens(cv::Size size) {
    return make_lens(size, 0.9, lens_model::radial_tangential, {-0.055, 0.012, 0.0003, -0.0002});
}

camera make_strong_lens(cv::Size size) {
    return make_lens(size, 0.6, lens_model::radial_tangential,
                     {-0.29, 0.09, 0.0006, -0.0004, -0.008});
}

camera make_fisheye_lens(cv::Size size) {
    return make_lens(size, 0.33, lens_model::fisheye, {-0.02, 0.004, -0.001, 0.0001});
}

cv::Mat make_lens_map(const camera& lens, const cv::Matx33d& pixel_to_ray, cv::Size size) {
    const cv::Matx33d matrix = lens.intrinsics().matrix();
    cv::Mat map(size, CV_32FC2);
    const auto fill_band = [&](const cv::Range& rows) {
        const cv::Matx33d ray_to_band =
            (pixel_to_ray * cv::Matx33d(1, 0, 0, 0, 1, rows.start, 0, 0, 1)).inv();
        const cv::Mat band = map.rowRange(rows);
        if (lens.model() == lens_model::fisheye) {
            std::vector<cv::Mat> planes(2);
            cv::fisheye::initUndistortRectifyMap(matrix, lens.distortion(), ray_to_band,
                                                 cv::Matx33d::eye(), band.size(), CV_32F, planes[0],
                                                 planes[1]);
            cv::merge(planes, band);
        } else {
            cv::initUndistortRectifyMap(matrix, lens.distortion(), ray_to_band, cv::Matx33d::eye(),
                                        band.size(), CV_32FC2, band, cv::noArray());
        }
    };
    cv::parallel_for_({0, size.height}, fill_band, cv::getNumThreads());
    return map;
}

cv::Mat make_undistortion_map(const camera& lens, cv::Size size) {
    return make_lens_map(
        lens, lens.intrinsics().matrix().inv() * make_inverse_resize(lens.size(), size), size);
}

cv::Mat make_rectification_map(const camera& lens, const rectification& view) {
    return make_lens_map(lens, (view.camera.intrinsics().matrix() * view.rotation).inv(),
                         view.camera.size());
}

cv::Matx33d make_inverse_resize(cv::Size original_size, cv::Size new_size) {
    const double scale_x = 1.0 * original_size.width / new_size.width;
    const double scale_y = 1.0 * original_size.height / new_size.height;
    return {scale_x, 0, (scale_x - 1) / 2, 0, scale_y, (scale_y - 1) / 2, 0, 0, 1};
}

std::string format_calibration(const camera& lens) {
    cv::FileStorage file{".yml", cv::FileStorage::WRITE | cv::FileStorage::MEMORY};
    file << "image_width" << lens.size().width << "image_height" << lens.size().height
         << "distortion_model" << std::string{to_string(lens.model())} << "camera_matrix"
         << cv::Mat{lens.intrinsics().matrix()} << "distortion_coefficients"
         << cv::Mat(lens.distortion());
    return file.releaseAndGetString();
}

}  // namespace ferry::apps::bench
