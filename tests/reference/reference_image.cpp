#include "reference/reference_image.hpp"

#include <memory>
#include <vector>

namespace ferry::test {
namespace {

/// Evaluates `pixels` for every pixel, and returns a function that looks up the results.
pixel_function tabulate_pixels(cv::Size size, const pixel_function& pixels) {
    auto table = std::make_shared<std::vector<interval_pixel>>();
    table->reserve(size.area());
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            table->push_back(pixels({x, y}));
        }
    }
    return [table, size](cv::Point position) {
        return table->at(position.y * size.width + position.x);
    };
}

/// Maps `position` into [0, `length` - 1] as the border `mode` does. A constant border clamps.
double apply_border(double position, int length, border mode) {
    const double last_index = length - 1;
    if (length > 1 && mode == border::reflect) {
        position = std::abs(std::remainder(position + 0.5, 2.0 * length)) - 0.5;
    } else if (length > 1 && mode == border::reflect_101) {
        position = std::abs(std::remainder(position, 2 * last_index));
    }
    return std::clamp(position, 0.0, last_index);
}

cv::Point2d apply_border(cv::Point2d position, cv::Size size, border mode) {
    return {apply_border(position.x, size.width, mode),
            apply_border(position.y, size.height, mode)};
}

/// Returns the weight of the image against a constant border at `position`, along one axis.
double get_coverage(double position, int length, interpolation method) {
    if (method == interpolation::nearest) {
        return position >= -0.5 && position < length - 0.5 ? 1 : 0;
    }
    return std::clamp(std::min(position + 1, length - position), 0.0, 1.0);
}

/// Evaluates Keys' cubic convolution kernel with the coefficient `a`.
double evaluate_cubic_kernel(double distance, double a) {
    const double square = distance * distance;
    if (distance <= 1) {
        return (a + 2) * square * distance - (a + 3) * square + 1;
    }
    return distance < 2 ? a * (square * distance - 5 * square + 8 * distance - 4) : 0;
}

/// Returns the weight of the pixel at `offset` from the sampling position, along one axis. `box` is
/// the width of the box for area sampling.
double get_tap_weight(double offset, interpolation method, double box) {
    switch (method) {
    case interpolation::nearest: return offset > -0.5 && offset <= 0.5 ? 1 : 0;
    case interpolation::linear: return std::max(0.0, 1 - std::abs(offset));
    case interpolation::cubic: return evaluate_cubic_kernel(std::abs(offset), -0.75);
    case interpolation::area:
    case interpolation::lanczos: break;
    }
    return std::max(0.0, std::min(offset + 0.5, box / 2) - std::max(offset - 0.5, -box / 2)) / box;
}

interval_pixel sample_image(const pixel_function& source, cv::Point2d position,
                            interpolation method, cv::Size2d box) {
    constexpr double max_coordinate = 1e9;
    const cv::Point2d center{std::clamp(position.x, -max_coordinate, max_coordinate),
                             std::clamp(position.y, -max_coordinate, max_coordinate)};
    const cv::Point2d radius{box.width / 2 + 1.5, box.height / 2 + 1.5};
    interval_pixel sum{};
    for (int y = cvCeil(center.y - radius.y); y <= center.y + radius.y; ++y) {
        const double row_weight = get_tap_weight(y - center.y, method, box.height);
        for (int x = cvCeil(center.x - radius.x); row_weight != 0 && x <= center.x + radius.x;
             ++x) {
            if (const double weight = get_tap_weight(x - center.x, method, box.width);
                weight != 0) {
                add_weighted_pixel(sum, source({x, y}), row_weight * weight);
            }
        }
    }
    return sum;
}

/// Evaluates Pillow's filter at `distance`, in units of the box.
double evaluate_antialiasing_kernel(double distance, interpolation method) {
    if (method != interpolation::lanczos) {
        return method == interpolation::cubic ? evaluate_cubic_kernel(distance, -0.5)
                                              : std::max(0.0, 1 - distance);
    }
    const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(CV_PI * x) / (CV_PI * x); };
    return distance < 3 ? sinc(distance) * sinc(distance / 3) : 0;
}

/// Returns the index and the normalized weight of each tap around `position` along one axis. With
/// `length`, the filter ends at the edges of an axis of that many pixels.
std::vector<std::pair<int, double>> get_antialiasing_taps(double position, interpolation method,
                                                          double box, std::optional<int> length) {
    position = length ? std::clamp(position, -0.5, *length - 0.5) : std::clamp(position, -1e9, 1e9);
    std::vector<std::pair<int, double>> taps;
    double total = 0;
    for (int index = cvCeil(position - 3 * box); index <= position + 3 * box; ++index) {
        const double weight =
            evaluate_antialiasing_kernel(std::abs(index - position) / box, method);
        if (weight != 0 && (!length || (index >= 0 && index < *length))) {
            total += taps.emplace_back(index, weight).second;
        }
    }
    for (auto& [index, weight] : taps) {
        weight /= total;
    }
    return taps;
}

interval_pixel sample_antialiased(const pixel_function& source, cv::Point2d position,
                                  interpolation method, cv::Size2d box,
                                  std::optional<cv::Size> edges) {
    const auto columns = get_antialiasing_taps(
        position.x, method, box.width, edges.transform([](cv::Size size) { return size.width; }));
    const auto rows = get_antialiasing_taps(
        position.y, method, box.height, edges.transform([](cv::Size size) { return size.height; }));
    interval_pixel sum{};
    for (const auto& [y, row_weight] : rows) {
        for (const auto& [x, column_weight] : columns) {
            add_weighted_pixel(sum, source({x, y}), row_weight * column_weight);
        }
    }
    return sum;
}

}  // namespace

interval_pixel border_model::read_pixel(const pixel_function& image, cv::Size size,
                                        cv::Point position) const {
    if (cv::Rect{{}, size}.contains(position)) {
        return image(position);
    }
    return mode == border::constant ? fill : image(apply_border(position, size, mode));
}

reference_image::reference_image(cv::Size size, const pixel_function& pixels)
    : size_{size},
      longest_side_{std::max(size.width, size.height)},
      evaluate_{[table = tabulate_pixels(size, pixels)](cv::Point2d position,
                                                        const sampling_context& /*context*/) {
          return table(position);
      }} {}

void reference_image::transform_pixels(
    const std::function<interval_pixel(interval_pixel)>& transform) {
    evaluate_ = [transform, input = evaluate_](cv::Point2d position,
                                               const sampling_context& context) {
        return transform(input(position, context));
    };
}

bool reference_image::is_shrinking_undone_by(const reference_warp& next) const {
    std::vector<reference_warp> warps{next};
    warps.insert(warps.end(), warps_.begin(), warps_.end());
    const double min_ratio = std::ranges::all_of(warps, &reference_warp::is_affine) ? 1.001 : 1.5;
    for (int index = 0; index < 18; ++index) {
        cv::Point2d start{(index % 3 + 0.5) / 3 * next.size.width - 0.5,
                          (index / 3 % 3 + 0.5) / 3 * next.size.height - 0.5};
        cv::Point2d end = start + (index < 9 ? cv::Point2d{1, 0} : cv::Point2d{0, 1});
        std::vector<double> lengths;
        for (const reference_warp& current : warps) {
            start = current.to_input(start);
            end = current.to_input(end);
            const double limit = std::min(cv::norm(end - start), 1.0) / min_ratio;
            if (std::ranges::any_of(lengths, [&](double length) { return length < limit; })) {
                return true;
            }
            lengths.push_back(cv::norm(end - start));
        }
    }
    return false;
}

interval_pixel reference_image::sample_with_border(const pixel_function& source, cv::Size size,
                                                   const border_model& outer_border,
                                                   cv::Point2d position,
                                                   const sampling_context& context) {
    const pixel_function extended = [&](cv::Point tap) {
        return outer_border.read_pixel(source, size, tap);
    };
    if (!context.is_antialiased) {
        return sample_image(extended, position, context.method, context.box);
    }
    return sample_antialiased(
        extended, position, context.method, context.box,
        outer_border.mode == border::replicate ? std::optional{size} : std::nullopt);
}

void reference_image::warp(reference_warp next) {
    const bool crosses_inner_edge =
        has_inner_edge_ && (next.antialias || antialias_ ||
                            (next.method ? next.method : method_) >= interpolation::cubic);
    if (!next.is_integer_aligned && (crosses_inner_edge || is_shrinking_undone_by(next))) {
        next.method = next.method ? next.method : method_;
        next.antialias |= antialias_;
        *this = {size_, evaluate_pixels()};
    }
    has_inner_edge_ |= warps_.empty() && next.is_integer_aligned;
    evaluate_ = [next, input = evaluate_, size = size_, index = std::ssize(warps_)](
                    cv::Point2d output, const sampling_context& context) {
        const bool is_perturbed = context.perturbed_warp_index == index && !next.is_integer_aligned;
        const cv::Point2d position =
            next.to_input(output) + (is_perturbed ? context.position_error : cv::Point2d{});
        const border_model& outer_border = next.outer_border;
        if (std::isnan(position.x + position.y)) {
            return outer_border.fill;
        }
        if (index == 0) {
            const pixel_function source = [&](cv::Point tap) { return input(tap, context); };
            return sample_with_border(source, size, outer_border, position, context);
        }
        const double coverage = outer_border.mode == border::constant
                                    ? get_coverage(position.x, size.width, context.method) *
                                          get_coverage(position.y, size.height, context.method)
                                    : 1;
        if (coverage == 0) {
            return outer_border.fill;
        }
        interval_pixel blended{};
        add_weighted_pixel(blended, input(apply_border(position, size, outer_border.mode), context),
                           coverage);
        add_weighted_pixel(blended, outer_border.fill, 1 - coverage);
        return blended;
    };
    to_source_ = [latest_warp = next.to_input, earlier_warps = to_source_](cv::Point2d position) {
        return earlier_warps(latest_warp(position));
    };
    if (warps_.empty()) {
        source_side_ = std::max(size_.width, size_.height);
    }
    size_ = next.size;
    longest_side_ = std::max({longest_side_, size_.width, size_.height});
    method_ = method_ ? method_ : next.method;
    antialias_ |= next.antialias;
    warps_.insert(warps_.begin(), next);
}

void reference_image::crop(cv::Rect area) {
    has_inner_edge_ |= !warps_.empty();
    const cv::Point2d corner = area.tl();
    if (!warps_.empty()) {
        warp({.size = area.size(),
              .to_input = [corner](cv::Point2d position) { return position + corner; },
              .is_integer_aligned = true,
              .is_affine = true});
        return;
    }
    // Before any warp a crop selects a region, so even a wide kernel reads nothing outside it.
    evaluate_ = [corner, input = evaluate_](cv::Point2d position, const sampling_context& context) {
        return input(position + corner, context);
    };
    size_ = area.size();
}

cv::Size2d reference_image::get_area_box(cv::Point2d position) const {
    const auto get_derivative = [&](cv::Point2d direction) {
        constexpr double step = 0.5;
        return (to_source_(position + direction * step) - to_source_(position - direction * step)) /
               (2 * step);
    };
    const cv::Point2d x_derivative = get_derivative({1, 0});
    const cv::Point2d y_derivative = get_derivative({0, 1});
    const double max_box_side =
        std::max(64.0, 2.0 * source_side_ / std::min(size_.width, size_.height));
    const auto clamp_side = [max_box_side](double length) {
        return std::min(max_box_side, std::max(1.0, length));
    };
    return {clamp_side(std::hypot(x_derivative.x, y_derivative.x)),
            clamp_side(std::hypot(x_derivative.y, y_derivative.y))};
}

interval_pixel reference_image::evaluate_with_error(cv::Point position) const {
    sampling_context context{method_.value_or(interpolation::linear)};
    context.is_antialiased = context.method == interpolation::lanczos ||
                             (antialias_ && (context.method == interpolation::linear ||
                                             context.method == interpolation::cubic));
    if (context.method == interpolation::area || context.is_antialiased) {
        context.box = get_area_box(position);
    }
    interval_pixel result = evaluate_(position, context);
    for (context.perturbed_warp_index = 0; context.perturbed_warp_index < std::ssize(warps_);
         ++context.perturbed_warp_index) {
        for (const cv::Point2d corner : {cv::Point2d{-1, -1}, {1, -1}, {-1, 1}, {1, 1}}) {
            context.position_error = corner * (0.8e-6 * longest_side_);
            std::ranges::transform(result, evaluate_(position, context), result.begin(), get_hull);
        }
    }
    // An interpolant is only piecewise smooth, so an extreme may lie between the perturbed
    // positions. They cover four fifths of the documented error, and the last fifth is added to
    // both ends of the interval.
    for (interval& channel : result) {
        const double margin =
            context.method == interpolation::nearest ? 0 : (channel.high - channel.low) / 8;
        channel = {channel.low - margin, channel.high + margin};
    }
    return result;
}

pixel_function reference_image::evaluate_pixels() const {
    return tabulate_pixels(size_,
                           [this](cv::Point position) { return evaluate_with_error(position); });
}

}  // namespace ferry::test
