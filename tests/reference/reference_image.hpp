#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <ferry/step.hpp>

#include "reference/interval.hpp"

namespace ferry::test {

/// Maps a position in a warp's output to a position in its input. NaN marks an invalid position.
using position_map = std::function<cv::Point2d(cv::Point2d)>;
using pixel_function = std::function<interval_pixel(cv::Point)>;

/// Defines the pixels outside an image.
struct border_model {
    border mode = border::constant;
    interval_pixel fill{};

    /// Returns the pixel at `position`, which may lie outside `image`.
    [[nodiscard]] interval_pixel read_pixel(const pixel_function& image, cv::Size size,
                                            cv::Point position) const;
};

struct reference_warp {
    cv::Size size;
    position_map to_input;
    border_model outer_border{border::replicate};
    std::optional<interpolation> method{};
    /// True if it maps pixel centers to pixel centers, so it adds no position error.
    bool is_integer_aligned = false;
    bool is_affine = false;
    bool antialias = false;
};

/// An image in double precision as a lazy function of position, so that warps compose and the
/// source is sampled once. It follows docs/pipelines.md and shares no code with the library.
class reference_image {
public:
    /// Evaluates `pixels` immediately for every pixel.
    reference_image(cv::Size size, const pixel_function& pixels);

    [[nodiscard]] cv::Size size() const { return size_; }

    void transform_pixels(const std::function<interval_pixel(interval_pixel)>& transform);
    /// Composes `next` with the warps of the current pass, or starts a new pass where the library
    /// must.
    void warp(reference_warp next);
    void crop(cv::Rect area);

    /// Evaluates every pixel, as the end of a pass does. Each interval covers all sampling
    /// positions within the documented error, which is a millionth of the longest side.
    [[nodiscard]] pixel_function evaluate_pixels() const;

private:
    /// The sampling method of one evaluation, and the position error that it adds to one warp.
    struct sampling_context {
        interpolation method = interpolation::linear;
        cv::Size2d box{1, 1};
        int perturbed_warp_index = -1;
        cv::Point2d position_error{};
        bool is_antialiased = false;
    };

    [[nodiscard]] static interval_pixel sample_with_border(const pixel_function& source,
                                                           cv::Size size,
                                                           const border_model& outer_border,
                                                           cv::Point2d position,
                                                           const sampling_context& context);
    /// Returns whether `next` enlarges what an earlier warp of the pass has shrunk. It tests a
    /// horizontal and a vertical unit step at each of 3x3 output positions.
    [[nodiscard]] bool is_shrinking_undone_by(const reference_warp& next) const;
    /// Returns the size of the source box that area sampling averages for the output `position`.
    [[nodiscard]] cv::Size2d get_area_box(cv::Point2d position) const;
    [[nodiscard]] interval_pixel evaluate_with_error(cv::Point position) const;

    cv::Size size_;
    int longest_side_;     ///< The longest side of any image in the pass.
    int source_side_ = 0;  ///< The longer side of the first warp's input.
    /// Until the first warp is applied, it is called with integer positions only.
    std::function<interval_pixel(cv::Point2d, const sampling_context&)> evaluate_;
    position_map to_source_ = [](cv::Point2d position) { return position; };
    std::vector<reference_warp> warps_;  ///< The warps of the pass, latest first.
    /// True if a cubic or area warp must start a new pass: after a crop that follows a warp, or if
    /// the pass began with a flip or quarter turn.
    bool has_inner_edge_ = false;
    std::optional<interpolation> method_;
    bool antialias_ = false;
};

}  // namespace ferry::test
