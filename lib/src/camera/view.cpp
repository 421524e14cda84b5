// fit_view(): finds the outline of the source in the view's normalized image plane, and then the
// rectangles inside and around it.

#include <algorithm>
#include <numbers>
#include <span>

#include <opencv2/core.hpp>

#include <ferry/view.hpp>

#include "camera/coefficient_count.hpp"
#include "camera/lens_parameters.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

using detail::fail;
using std::numbers::pi;
using point_vector = std::vector<cv::Point2d>;

/// The limit on each normalized coordinate: the tangent of 80 degrees.
constexpr double max_coordinate = 5.6712818196177;

bool is_within_limit(cv::Point2d point) {
    return std::max(std::abs(point.x), std::abs(point.y)) <= max_coordinate;
}

/// Returns the largest value from 0 to `limit` for which the monotonic `is_valid` holds.
double find_max_valid(double limit, const auto& is_valid) {
    double value = 0;
    for (int bit = 1; bit <= 30; ++bit) {
        const double candidate = value + std::ldexp(limit, -bit);
        value = is_valid(candidate) ? candidate : value;
    }
    return value;
}

/// The part of a view's normalized image plane that one source shows.
class source_region {
public:
    /// `rotation` maps the axes of `source` to those of `plane`, whose focal length is 1.
    source_region(const camera& source, const cv::Matx33d& rotation, camera plane)
        : source_{source},
          rotation_{rotation},
          plane_{std::move(plane)},
          last_pixel_{cv::Point{source.size()} - cv::Point{1, 1}} {
        if (source.size().empty()) {
            fail("the source camera's image size is unknown; set it with camera::for_size()");
        }
    }

    [[nodiscard]] bool contains(cv::Point2d point) const {
        const std::optional<cv::Vec3d> ray = plane_.unproject(point);
        if (!ray || !is_within_limit(point)) {
            return false;
        }
        const cv::Point2d pixel = detail::project_for_warp(source_, rotation_.t() * *ray);
        return pixel.x >= 0 && pixel.y >= 0 && pixel.x <= last_pixel_.x && pixel.y <= last_pixel_.y;
    }

    [[nodiscard]] cv::Point2d get_center() const {
        return project_pixel(last_pixel_ / 2).value_or(cv::Point2d{});
    }

    /// Appends the region's outline to `points`. Rays from `center` find it where the domain of a
    /// lens ends, and the image's edges give the corners.
    void append_outline(cv::Point2d center, point_vector& points) const {
        constexpr int sample_count = 1024;
        for (int index = 0; index < sample_count; ++index) {
            const double fraction = 1.0 * index / sample_count;
            const cv::Point2d direction{std::cos(2 * pi * fraction), std::sin(2 * pi * fraction)};
            points.push_back(center +
                             direction * find_max_valid(3 * max_coordinate, [&](double radius) {
                                 return contains(center + direction * radius);
                             }));
            for (const cv::Point2d edge :
                 {cv::Point2d{fraction, 0}, {1, fraction}, {1 - fraction, 1}, {0, 1 - fraction}}) {
                const auto point = project_pixel({edge.x * last_pixel_.x, edge.y * last_pixel_.y});
                if (point && is_within_limit(*point)) {
                    points.push_back(*point);
                }
            }
        }
    }

private:
    [[nodiscard]] std::optional<cv::Point2d> project_pixel(cv::Point2d pixel) const {
        const std::optional<cv::Vec3d> ray = source_.unproject(pixel);
        return ray ? plane_.project(rotation_ * *ray) : std::nullopt;
    }

    camera source_;
    cv::Matx33d rotation_;
    camera plane_;
    cv::Point2d last_pixel_;
};

/// The rectangle of the normalized image plane that a view shows.
struct view_extent {
    cv::Point2d center;
    double pixel_size;
};

/// Returns the pixel size at which the edge of a view around `center` passes through `point`.
/// `half_size` counts the pixels from its center to its outermost pixels.
double get_touching_size(cv::Point2d center, cv::Point2d half_size, cv::Point2d point) {
    return std::max(std::abs(point.x - center.x) / half_size.x,
                    std::abs(point.y - center.y) / half_size.y);
}

view_extent find_outer_extent(const point_vector& outline, cv::Point2d half_size) {
    const auto [left, right] = std::ranges::minmax(outline, {}, &cv::Point2d::x);
    const auto [top, bottom] = std::ranges::minmax(outline, {}, &cv::Point2d::y);
    const cv::Point2d center{(left.x + right.x) / 2, (top.y + bottom.y) / 2};
    return {center, get_touching_size(center, half_size, {right.x, bottom.y})};
}

/// Moves a view from `center` by a pattern search, as long as that lets it grow inside `outline`.
view_extent find_inner_extent(const point_vector& outline, cv::Point2d half_size,
                              cv::Point2d center) {
    const auto get_extent = [&](cv::Point2d candidate) {
        view_extent extent{candidate, INFINITY};
        for (const cv::Point2d point : outline) {
            extent.pixel_size =
                std::min(extent.pixel_size, get_touching_size(candidate, half_size, point));
        }
        return extent;
    };
    view_extent best = get_extent(center);
    for (int iteration = 0; iteration < 36; ++iteration) {
        const cv::Point2d step = half_size * std::ldexp(best.pixel_size, -3 - iteration / 3);
        const cv::Point2d origin = best.center;
        for (const int index : {1, 3, 5, 7, 0, 2, 6, 8}) {
            const cv::Point direction{index % 3 - 1, index / 3 - 1};
            const view_extent moved =
                get_extent(origin + cv::Point2d{direction.x * step.x, direction.y * step.y});
            best = moved.pixel_size > best.pixel_size * (1 + 1e-6) ? moved : best;
        }
    }
    return best;
}

intrinsics fit_balance(std::span<const source_region> regions, cv::Size size, double balance) {
    const auto is_valid = [&](cv::Point2d point) {
        return std::ranges::all_of(regions,
                                   [&](const auto& region) { return region.contains(point); });
    };
    const cv::Point2d start = regions.front().get_center();
    if (!is_valid(start)) {
        fail("a balance needs the center of the first image to be visible in each source");
    }
    point_vector outline;
    for (const source_region& region : regions) {
        region.append_outline(start, outline);
    }
    const cv::Point2d image_center{(size.width - 1) / 2.0, (size.height - 1) / 2.0};
    const cv::Point2d half_size{std::max(image_center.x, 0.5), std::max(image_center.y, 0.5)};
    view_extent inner = find_inner_extent(outline, half_size, start);
    view_extent outer = find_outer_extent(outline, half_size);
    // A corner may protrude between two samples of the outline. The margin covers the edges.
    constexpr double margin = 1 + 5e-5;
    inner.pixel_size = find_max_valid(inner.pixel_size / margin, [&](double pixel_size) {
        const cv::Point2d corner = half_size * pixel_size * margin;
        return std::ranges::all_of(
            std::array{corner, -corner, cv::Point2d{corner.x, -corner.y},
                       cv::Point2d{-corner.x, corner.y}},
            [&](cv::Point2d offset) { return is_valid(inner.center + offset); });
    });
    outer.pixel_size *= margin;
    const double focal_length = std::lerp(1 / inner.pixel_size, 1 / outer.pixel_size, balance);
    const cv::Point2d principal_point = image_center -
                                        inner.center * ((1 - balance) / inner.pixel_size) -
                                        outer.center * (balance / outer.pixel_size);
    return {focal_length, focal_length, principal_point.x, principal_point.y};
}

intrinsics fit_field_of_view(lens_model model, cv::Size size, double degrees) {
    const bool is_pinhole = model == lens_model::pinhole;
    if (std::isnan(degrees) || degrees <= 0 || (is_pinhole ? degrees >= 180 : degrees > 360)) {
        fail("horizontal_fov_degrees must be positive and {} for a {} view, got {}",
             is_pinhole ? "below 180" : "at most 360", to_string(model), degrees);
    }
    const double half_angle = degrees * pi / 360;
    const double focal_length = size.width / 2.0 / (is_pinhole ? std::tan(half_angle) : half_angle);
    return {focal_length, focal_length, (size.width - 1) / 2.0, (size.height - 1) / 2.0};
}

/// Each of `sources` is a camera, and the rotation from its axes to those of the view.
camera fit_common_view(std::span<const rectification> sources, const view_options& options) {
    const lens_model model = options.model;
    if (model != lens_model::pinhole && model != lens_model::fisheye &&
        !detail::is_panorama(model)) {
        fail("a view's model must be pinhole, cylindrical, equirectangular or fisheye, got {}",
             to_string(model));
    }
    if (options.balance && options.horizontal_fov_degrees) {
        fail("balance and horizontal_fov_degrees are both set, expected at most one");
    }
    const double balance = options.balance.value_or(0);
    if (std::isnan(balance) || balance < 0 || balance > 1) {
        fail("balance must be from 0 to 1, got {}", balance);
    }
    const std::vector<double> zeros(detail::get_max_coefficient_count(model));
    std::vector<source_region> regions;
    for (const auto& [source, rotation] : sources) {
        regions.emplace_back(source, rotation, camera{{}, {1, 1, 0, 0}, model, zeros});
    }
    const cv::Size size = options.size.value_or(sources.front().camera.size());
    if (size.empty()) {
        fail("the view's size must be positive, got {}x{}", size.width, size.height);
    }
    return {size,
            options.horizontal_fov_degrees
                ? fit_field_of_view(model, size, *options.horizontal_fov_degrees)
                : fit_balance(regions, size, balance),
            model, zeros};
}

}  // namespace

camera fit_view(const camera& source, const view_options& options) {
    return fit_common_view(std::array{rectification{source, cv::Matx33d::eye()}}, options);
}

camera fit_stereo_view(const rig_camera& first, const rig_camera& second,
                       const view_options& options) {
    if (options.model != lens_model::pinhole) {
        fail("a rectified view must have the pinhole model, got {}", to_string(options.model));
    }
    const stereo_rectification views = rectify_stereo(first, second);
    return fit_common_view(std::array{rectification{first.camera, views.first.rotation},
                                      rectification{second.camera, views.second.rotation}},
                           options);
}

}  // namespace ferry
