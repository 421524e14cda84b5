// write_camera(): the YAML of ROS and of OpenCV.

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <random>

#include <ferry/calibration.hpp>

#include "calibration/text.hpp"

namespace ferry {
namespace {

namespace fs = std::filesystem;
using detail::fail;

/// Each number has a decimal point, without which YAML 1.1 takes 1e-05 for a string.
std::string format_matrix(std::string_view key, int row_count, std::span<const double> values,
                          calibration_format file_format) {
    std::string data;
    for (const double value : values) {
        data += std::format("{}{:#}", data.empty() ? "" : ", ", value);
    }
    const bool is_opencv = file_format == calibration_format::opencv;
    return std::format("{}:{}\n  rows: {}\n  cols: {}\n{}  data: [{}]\n", key,
                       is_opencv ? " !!opencv-matrix" : "", row_count, values.size() / row_count,
                       is_opencv ? "  dt: d\n" : "", data);
}

std::string format_ros_lens(const camera& calibration) {
    std::vector<double> coefficients = calibration.distortion();
    std::string_view model = "equidistant";
    if (calibration.model() <= lens_model::radial_tangential) {
        coefficients.resize(std::max(coefficients.size(), 5UZ));
        model = coefficients.size() == 5 ? "plumb_bob" : "rational_polynomial";
    } else if (calibration.model() != lens_model::fisheye) {
        fail("ROS has no {} lens model; use the calibration format 'opencv'",
             to_string(calibration.model()));
    }
    const cv::Matx34d projection =
        calibration.undistorted().intrinsics().matrix() * cv::Matx34d::eye();
    constexpr calibration_format ros = calibration_format::ros;
    return std::format("distortion_model: {}\n{}{}{}", model,
                       format_matrix("distortion_coefficients", 1, coefficients, ros),
                       format_matrix("rectification_matrix", 3, cv::Matx33d::eye().val, ros),
                       format_matrix("projection_matrix", 3, projection.val, ros));
}

std::string format_opencv_lens(const camera& calibration) {
    const lens_model model = calibration.model();
    std::string text = std::format("camera_model: \"{}\"\n", to_string(model));
    // OpenCV's functions take a matrix of coefficients, even for a pinhole.
    const std::vector<double> coefficients =
        model == lens_model::pinhole ? std::vector<double>(5) : calibration.distortion();
    if (!coefficients.empty()) {
        text +=
            format_matrix("distortion_coefficients", 1, coefficients, calibration_format::opencv);
    }
    const bool is_double_sphere = model == lens_model::double_sphere;
    const bool is_extended = model == lens_model::extended_unified;
    const intrinsics& parameters = calibration.intrinsics();
    for (const auto& [key, value, is_used] :
         {std::tuple{"xi", parameters.xi, is_double_sphere || model == lens_model::unified},
          {"alpha", parameters.alpha, is_double_sphere || is_extended},
          {"beta", parameters.beta, is_extended}}) {
        text += is_used ? std::format("{}: {:#}\n", key, value) : "";
    }
    return text + (model == lens_model::pinhole ? "distortion_model: none\n" : "");
}

/// Replaces the regular file that `file` refers to, or creates it.
void replace_file(const fs::path& file, std::string_view text) {
    std::error_code status;
    const fs::file_status existing = fs::status(file, status);
    if (fs::exists(existing) && !fs::is_regular_file(existing)) {
        fail("it exists, and is not a regular file");
    }
    const fs::path target = fs::exists(existing) ? fs::canonical(file, status) : file;
    const fs::path temporary = std::format("{}.{:x}.tmp", target.string(), std::random_device{}());
    std::ofstream stream{temporary, std::ios::binary | std::ios::noreplace};
    stream << text;
    stream.close();
    status = stream ? std::error_code{} : std::error_code{errno, std::generic_category()};
    if (!status && fs::exists(existing)) {
        fs::permissions(temporary, existing.permissions(), status);
    }
    if (!status) {
        fs::rename(temporary, target, status);
    }
    if (std::error_code ignored; status) {
        fs::remove(temporary, ignored);
        fail("cannot write it: {}", status.message());
    }
}

}  // namespace

void write_camera(const fs::path& file, const camera& calibration, calibration_format file_format,
                  std::string_view name) {
    detail::with_error_context(file.string(), [&] {
        const auto is_name_character = [](char character) {
            return detail::is_letter(character) || detail::digits.contains(character) ||
                   character == '_';
        };
        if (name.empty() || !std::ranges::all_of(name, is_name_character)) {
            fail("name must consist of ASCII letters, digits and underscores, got '{}'", name);
        }
        if (calibration.size().empty()) {
            fail("the camera's image size is unknown; set it with camera::for_size()");
        }
        const bool is_ros = file_format == calibration_format::ros;
        replace_file(
            file,
            std::format("{}image_width: {}\nimage_height: {}\ncamera_name: \"{}\"\n{}{}",
                        is_ros ? "" : "%YAML:1.0\n---\n", calibration.size().width,
                        calibration.size().height, name,
                        format_matrix("camera_matrix", 3, calibration.intrinsics().matrix().val,
                                      file_format),
                        is_ros ? format_ros_lens(calibration) : format_opencv_lens(calibration)));
    });
}

}  // namespace ferry
