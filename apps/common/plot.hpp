#pragma once

#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

namespace ferry::apps {

struct chart_series {
    std::string name;
    std::vector<cv::Point2d> points;  ///< In any order, with x > 0 and y >= 0.
};

struct line_chart {
    std::string title;
    std::string x_label;
    std::string y_label;
    std::vector<chart_series> series;
};

/// Returns a BGR image of fixed size. The x axis is logarithmic, and the y axis is linear from 0.
[[nodiscard]] cv::Mat draw_line_chart(const line_chart& chart);

struct ratio_bar {
    std::string name;
    double ratio = 1;  ///< Must be positive.
};

/// Returns a BGR image with one horizontal bar per element of `bars`. Each bar extends from 1 to
/// its `ratio` on a logarithmic axis.
[[nodiscard]] cv::Mat draw_ratio_chart(const std::string& title,
                                       const std::vector<ratio_bar>& bars);

}  // namespace ferry::apps
