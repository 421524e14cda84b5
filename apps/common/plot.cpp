#include "common/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include <opencv2/imgproc.hpp>

namespace ferry::apps {
namespace {

constexpr int image_width = 760;
constexpr int image_height = 520;
constexpr int left = 70;
constexpr int right = image_width - 30;
constexpr int top = 60;
constexpr int bottom = image_height - 60;

/// The range of the logarithmic x axis, and the grid of the y axis.
struct chart_axes {
    int first_decade = 0;
    int last_decade = 1;
    double y_step = 1;
    int y_step_count = 1;

    [[nodiscard]] cv::Point to_pixel(cv::Point2d point) const {
        const double x_fraction =
            (std::log10(point.x) - first_decade) / (last_decade - first_decade);
        const double y_fraction = point.y / (y_step * y_step_count);
        return {cvRound(std::lerp(left, right, x_fraction)),
                cvRound(std::lerp(bottom, top, y_fraction))};
    }
};

/// Rounds `step` up to 1, 2 or 5 times a power of ten.
double round_up_step(double step) {
    const double unit = std::pow(10, std::floor(std::log10(step)));
    for (const double factor : {1, 2, 5}) {
        if (factor * unit >= step) {
            return factor * unit;
        }
    }
    return 10 * unit;
}

chart_axes fit_axes(const std::vector<chart_series>& all_series) {
    std::vector<cv::Point2d> points;
    for (const chart_series& series : all_series) {
        points.insert(points.end(), series.points.begin(), series.points.end());
    }
    if (points.empty()) {
        return {};
    }
    const auto [leftmost, rightmost] = std::ranges::minmax(points, {}, &cv::Point2d::x);
    const double max_y = std::ranges::max(points, {}, &cv::Point2d::y).y;
    const double step = max_y > 0 ? round_up_step(max_y / 8) : 1;
    return {cvFloor(std::log10(leftmost.x)), cvFloor(std::log10(rightmost.x)) + 1, step,
            cvFloor(max_y / step) + 1};
}

/// `anchor` is the fraction of the text's width that lies left of `position`: 0.5 centers the text.
void draw_label(cv::Mat& image, const std::string& text, cv::Point position, double anchor = 0) {
    constexpr double font_scale = 0.48;
    const cv::Size extent = cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, font_scale, 1, nullptr);
    position += cv::Point{-cvRound(anchor * extent.width), extent.height / 2};
    cv::putText(image, text, position, cv::FONT_HERSHEY_SIMPLEX, font_scale, cv::Scalar::all(30), 1,
                cv::LINE_AA);
}

void draw_grid(cv::Mat& image, const chart_axes& axes) {
    const auto gray = cv::Scalar::all(222);
    for (int decade = axes.first_decade; decade <= axes.last_decade; ++decade) {
        const int x = axes.to_pixel({std::pow(10, decade), 0}).x;
        cv::line(image, {x, top}, {x, bottom}, gray);
        draw_label(image, std::format("1e{}", decade), {x, bottom + 16}, 0.5);
    }
    for (int step = 0; step <= axes.y_step_count; ++step) {
        const int y = axes.to_pixel({1, step * axes.y_step}).y;
        cv::line(image, {left, y}, {right, y}, gray);
        draw_label(image, std::format("{:g}", step * axes.y_step), {left - 8, y}, 1);
    }
}

/// Returns a color of Okabe and Ito's palette, which color-blind readers can distinguish.
cv::Scalar get_color(std::size_t index) {
    static const std::array<cv::Scalar, 7> palette{{{178, 114, 0},
                                                    {0, 94, 213},
                                                    {115, 158, 0},
                                                    {167, 121, 204},
                                                    {0, 159, 230},
                                                    {233, 180, 86},
                                                    {0, 0, 0}}};
    return palette.at(index % palette.size());
}

void draw_polyline(cv::Mat& image, std::vector<cv::Point> pixels, const cv::Scalar& color) {
    std::ranges::sort(pixels, {}, &cv::Point::x);
    cv::polylines(image, pixels, false, color, 2, cv::LINE_AA);
    for (const cv::Point& pixel : pixels) {
        cv::circle(image, pixel, 4, color, cv::FILLED, cv::LINE_AA);
    }
}

}  // namespace

cv::Mat draw_line_chart(const line_chart& chart) {
    cv::Mat image(image_height, image_width, CV_8UC3, cv::Scalar::all(255));
    const chart_axes axes = fit_axes(chart.series);
    draw_grid(image, axes);
    draw_label(image, chart.title, {image_width / 2, 18}, 0.5);
    draw_label(image, chart.x_label, {(left + right) / 2, bottom + 42}, 0.5);
    draw_label(image, chart.y_label, {left, top - 20}, 0.5);

    cv::Point legend{left + 16, top + 18};
    for (std::size_t index = 0; index < chart.series.size(); ++index, legend.y += 20) {
        const chart_series& series = chart.series[index];
        std::vector<cv::Point> pixels(series.points.size());
        std::ranges::transform(series.points, pixels.begin(),
                               [&](cv::Point2d point) { return axes.to_pixel(point); });
        draw_polyline(image, pixels, get_color(index));
        draw_polyline(image, {legend}, get_color(index));
        draw_label(image, series.name, legend + cv::Point{12, 0});
    }
    return image;
}

cv::Mat draw_ratio_chart(const std::string& title, const std::vector<ratio_bar>& bars) {
    constexpr int name_column_width = 340;
    constexpr int line_height = 18;
    int first_octave = -1;
    int last_octave = 1;
    for (const ratio_bar& bar : bars) {
        first_octave = std::min(first_octave, cvFloor(std::log2(bar.ratio)));
        last_octave = std::max(last_octave, cvCeil(std::log2(bar.ratio)));
    }
    const auto get_x = [&](double octave) {
        return cvRound(std::lerp(name_column_width, right - 30,
                                 (octave - first_octave) / (last_octave - first_octave)));
    };
    const int bars_bottom = top + line_height * static_cast<int>(bars.size());
    cv::Mat image(bars_bottom + line_height, image_width, CV_8UC3, cv::Scalar::all(255));
    draw_label(image, title, {image_width / 2, 18}, 0.5);
    for (int octave = first_octave; octave <= last_octave; ++octave) {
        cv::line(image, {get_x(octave), top}, {get_x(octave), bars_bottom}, cv::Scalar::all(222));
        const double factor = std::exp2(std::abs(octave));
        draw_label(image, std::format("{}{:g}", octave < 0 ? "1/" : "", factor),
                   {get_x(octave), top - 12}, 0.5);
    }
    int y = top + line_height / 2;
    for (const ratio_bar& bar : bars) {
        const int bar_end = get_x(std::log2(bar.ratio));
        cv::rectangle(image, cv::Point{get_x(0), y - 6}, cv::Point{bar_end, y + 6},
                      get_color(bar.ratio < 1 ? 1 : 0), cv::FILLED);
        draw_label(image, bar.name, {name_column_width - 10, y}, 1);
        draw_label(image, std::format("{:.2f}", bar.ratio), {std::max(bar_end, get_x(0)) + 6, y});
        y += line_height;
    }
    return image;
}

}  // namespace ferry::apps
