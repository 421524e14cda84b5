#include <algorithm>
#include <array>
#include <mutex>
#include <numbers>

#include <boost/algorithm/string/case_conv.hpp>

#include <ferry/camera.hpp>
#include <ferry/detail/join.hpp>

#include "camera/coefficient_count.hpp"
#include "camera/lens_parameters.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;

namespace {

struct model_traits {
    std::vector<std::string_view> names;          ///< The canonical name, followed by its aliases.
    std::vector<std::size_t> coefficient_counts;  ///< The allowed counts, in ascending order.
};

/// Returns the traits of all models, indexed by `lens_model`.
const std::array<model_traits, 12>& get_model_table() {
    static const std::array<model_traits, 12> table{{
        {{"pinhole"}, {0}},
        {{"radial-tangential", "radtan", "plumb-bob", "rational", "rational-polynomial", "opencv"},
         {4, 5, 8, 12, 14}},
        {{"fisheye", "equidistant", "equi", "kannala-brandt"}, {4}},
        {{"double-sphere", "ds"}, {0}},
        {{"unified", "omni", "mei"}, {0, 4}},
        {{"extended-unified", "eucm"}, {0}},
        {{"field-of-view", "fov"}, {1}},
        {{"division"}, {1}},
        {{"thin-prism-fisheye"}, {8}},
        {{"fisheye624"}, {12}},
        {{"cylindrical"}, {0}},
        {{"equirectangular"}, {0}},
    }};
    return table;
}

const model_traits& get_traits(lens_model model) {
    return get_model_table()[static_cast<std::size_t>(model)];
}

void require_finite(std::string_view name, double value) {
    if (!std::isfinite(value)) {
        fail("{} must be finite, got {}", name, value);
    }
}

void validate_intrinsics(const intrinsics& parameters, lens_model model) {
    for (const auto& [name, value] : {std::pair{"fx", parameters.fx},
                                      {"fy", parameters.fy},
                                      {"cx", parameters.cx},
                                      {"cy", parameters.cy},
                                      {"skew", parameters.skew},
                                      {"xi", parameters.xi},
                                      {"alpha", parameters.alpha},
                                      {"beta", parameters.beta}}) {
        require_finite(name, value);
    }
    if (parameters.fx <= 0 || parameters.fy <= 0) {
        fail("the focal lengths must be positive, got fx = {} and fy = {}", parameters.fx,
             parameters.fy);
    }
    const bool has_xi = model == lens_model::double_sphere || model == lens_model::unified;
    const bool has_beta = model == lens_model::extended_unified;
    const bool has_alpha = model == lens_model::double_sphere || has_beta;
    for (const auto& [name, value, is_used] : {std::tuple{"alpha", parameters.alpha, has_alpha},
                                               {"xi", parameters.xi, has_xi},
                                               {"beta", parameters.beta, has_beta}}) {
        if (value != 0 && !is_used) {
            fail("{} must be 0 for the {} model, got {}", name, to_string(model), value);
        }
    }
    if (has_beta && parameters.beta <= 0) {
        fail("beta must be positive, got {}", parameters.beta);
    }
    if (parameters.xi <= -1) {
        fail("xi must be greater than -1, got {}", parameters.xi);
    }
    if (parameters.alpha < 0 || parameters.alpha > 1) {
        fail("alpha must be in [0, 1], got {}", parameters.alpha);
    }
}

void validate_distortion(const std::vector<double>& distortion, lens_model model) {
    const std::vector<std::size_t>& counts = get_traits(model).coefficient_counts;
    if (std::ranges::count(counts, distortion.size()) == 0) {
        fail("the {} model takes {} distortion coefficients, got {}", to_string(model),
             detail::join(counts, " or "), distortion.size());
    }
    for (std::size_t index = 0; index < distortion.size(); ++index) {
        if (!std::isfinite(distortion[index])) {
            fail("distortion[{}] must be finite, got {}", index, distortion[index]);
        }
    }
    if (model == lens_model::field_of_view && std::abs(distortion[0]) >= std::numbers::pi) {
        fail("omega must be less than pi radians in magnitude, got {}", distortion[0]);
    }
}

void require_positive_size(cv::Size size) {
    if (size.empty()) {
        fail("the camera's image size must be positive, got {}x{}", size.width, size.height);
    }
}

}  // namespace

std::string_view to_string(lens_model model) noexcept {
    return get_traits(model).names.front();
}

std::size_t detail::get_max_coefficient_count(lens_model model) {
    return get_traits(model).coefficient_counts.back();
}

lens_model parse_lens_model(std::string_view name) {
    std::string normalized_name = boost::to_lower_copy(std::string{name});
    std::ranges::replace(normalized_name, '_', '-');
    std::vector<std::string_view> canonical_names;
    for (const model_traits& model : get_model_table()) {
        if (std::ranges::count(model.names, normalized_name) > 0) {
            return static_cast<lens_model>(canonical_names.size());
        }
        canonical_names.push_back(model.names.front());
    }
    fail("unknown lens model '{}'; expected one of {}", name, detail::join(canonical_names, ", "));
}

intrinsics intrinsics::from_matrix(const cv::Matx33d& matrix) {
    const intrinsics result{matrix(0, 0), matrix(1, 1), matrix(0, 2), matrix(1, 2), matrix(0, 1)};
    for (const double element : matrix.val) {
        require_finite("every element of the camera matrix", element);
    }
    if (result.matrix() != matrix) {
        fail("the camera matrix must have the form [fx skew cx; 0 fy cy; 0 0 1], got [{}]",
             detail::join(matrix.val, " "));
    }
    return result;
}

/// Holds the lens parameters, which are computed on first use. Finding the valid domain takes a
/// numerical search, which would be slow for a file with many cameras.
struct camera::lens_cache {
    std::once_flag once;
    std::unique_ptr<const lens_parameters> value;
};

camera::camera(cv::Size size, const ferry::intrinsics& parameters, lens_model model,
               std::vector<double> distortion)
    : size_{size}, intrinsics_{parameters}, model_{model}, distortion_{std::move(distortion)} {
    if (size != cv::Size{}) {
        require_positive_size(size);
    }
    validate_intrinsics(parameters, model);
    validate_distortion(distortion_, model);
    lens_cache_ = std::make_shared<lens_cache>();
}

const camera::lens_parameters& camera::get_lens_parameters() const {
    std::call_once(lens_cache_->once, [&] {
        lens_cache_->value =
            std::make_unique<const lens_parameters>(size_, intrinsics_, model_, distortion_);
    });
    return *lens_cache_->value;
}

std::optional<cv::Point2d> camera::project(const cv::Vec3d& point) const {
    const auto [x, y] =
        ferry_project_point(&get_lens_parameters().host_lens, {point[0], point[1], point[2]});
    return std::isfinite(x + y) ? std::optional{cv::Point2d{x, y}} : std::nullopt;
}

cv::Point2d detail::project_for_warp(const camera& source, const cv::Vec3d& point) {
    const host::ferry_lens* const lens = &source.get_lens_parameters().host_lens;
    const auto [x, y] = ferry_map_plane_to_pixel(
        lens, ferry_project_to_plane(lens, {point[0], point[1], point[2]}));
    return std::isfinite(x + y) ? cv::Point2d{x, y} : cv::Point2d{NAN, NAN};
}

std::optional<cv::Vec3d> camera::unproject(cv::Point2d pixel) const {
    const auto [x, y, z] =
        ferry_unproject_pixel(&get_lens_parameters().host_lens, {pixel.x, pixel.y});
    return std::isfinite(x + y + z) ? std::optional{cv::Vec3d{x, y, z}} : std::nullopt;
}

camera camera::scaled(cv::Size size) const {
    require_positive_size(size);
    if (size_.empty()) {
        fail("cannot scale a camera whose image size is unknown; set it with camera::for_size()");
    }
    const double scale_x = static_cast<double>(size.width) / size_.width;
    const double scale_y = static_cast<double>(size.height) / size_.height;
    ferry::intrinsics parameters = intrinsics_;
    parameters.fx *= scale_x;
    parameters.skew *= scale_x;
    parameters.fy *= scale_y;
    // The fixed point of the scaling is the image's corner, at (-0.5, -0.5).
    parameters.cx = (parameters.cx + 0.5) * scale_x - 0.5;
    parameters.cy = (parameters.cy + 0.5) * scale_y - 0.5;
    return {size, parameters, model_, distortion_};
}

camera camera::cropped(cv::Rect area) const {
    require_positive_size(area.size());
    ferry::intrinsics parameters = intrinsics_;
    parameters.cx -= area.x;
    parameters.cy -= area.y;
    return {area.size(), parameters, model_, distortion_};
}

camera camera::for_size(cv::Size size) const {
    require_positive_size(size);
    if (size_.empty()) {
        return {size, intrinsics_, model_, distortion_};
    }
    if (size != size_) {
        fail("the calibration is for {}x{} images, not {}x{}", size_.width, size_.height,
             size.width, size.height);
    }
    return *this;
}

camera camera::undistorted() const {
    const ferry::intrinsics& parameters = intrinsics_;
    const double divisor = model_ == lens_model::field_of_view
                               ? 1 / detail::get_fov_magnification(distortion_[0])
                               : 1 + parameters.xi;
    return {size_,
            {parameters.fx / divisor, parameters.fy / divisor, parameters.cx, parameters.cy}};
}

bool camera::operator==(const camera& other) const noexcept {
    return std::tie(size_, intrinsics_, model_, distortion_) ==
           std::tie(other.size_, other.intrinsics_, other.model_, other.distortion_);
}

}  // namespace ferry
