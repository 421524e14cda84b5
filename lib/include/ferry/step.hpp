#pragma once

/// @file
/// `step` and `pipeline`, the stages that a step is lowered to, and custom steps in OpenCL C.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <opencv2/core/mat.hpp>

#include <ferry/camera.hpp>
#include <ferry/frame.hpp>

namespace ferry {

/// The maximum width and height of any image in a pipeline, in pixels.
inline constexpr int max_side = 1 << 20;
/// The maximum number of steps in a pipeline.
inline constexpr int max_pipeline_steps = 256;
/// The maximum number of inputs of a merge step.
inline constexpr int max_merged_frames = 16;

/// Describes the input or output image of a step or plan.
struct image_spec {
    ferry::format format;                   ///< The pixel format.
    cv::Size size;                          ///< The size in pixels.
    std::optional<ferry::camera> camera{};  ///< The camera model of the image, if it is known.
    int frame = 0;                          ///< Before a merge, the index of this input.
    /// For depth16: the number of units in a metre, if a step or the caller has set it.
    std::optional<double> units_per_metre{};
    /// For disparities: the number of units in a pixel. On CV_16S input, a plan replaces the
    /// default of 1 by OpenCV's 16. It is empty after arithmetic on values whose unit is not 1,
    /// except for a scale() that divides by the unit.
    std::optional<double> units_per_pixel = 1;
    /// An upper bound on the relative error from the float arithmetic of the earlier steps.
    double rounding_error = 0;
    /// For a step with step::takes_raw_input on a crop of a raw input: the entire input, relative
    /// to the crop. Otherwise it is empty.
    cv::Rect uncropped_area{};
};

/// How a warp samples its input between pixel centers, which lie at integer coordinates.
enum class interpolation : std::uint8_t {
    nearest,  ///< The pixel at floor(position + 0.5).
    linear,   ///< Bilinear interpolation.
    cubic,    ///< Keys' cubic kernel with a = -0.75, as in OpenCV.
    /// The mean over a box around the position. The box's width is the norm of the gradient of the
    /// input's x with respect to the output position, and at least 1; its height is that of y. A
    /// resize() that shrinks matches cv::INTER_AREA. For a curved warp, the box is limited to the
    /// larger of 64 pixels and four times the widest box that lies on the source.
    area,
    lanczos,  ///< Lanczos' kernel with 3 lobes. It always implies sampling::antialias.
};

/// How the pixels outside an image are extrapolated. The examples extend the row `abcd`.
enum class border : std::uint8_t {
    constant,     ///< The value sampling::fill.
    replicate,    ///< `aa|abcd|dd`
    reflect,      ///< `ba|abcd|dc`
    reflect_101,  ///< `cb|abcd|cb`
};

/// One value for each channel, in the channel order and scale of the step's input.
class channel_values {
public:
    /// Sets all color channels to `value`. The step chooses alpha: unchanged, or opaque for a fill.
    channel_values(double value) : values_{cv::Scalar::all(value)}, has_alpha_{false} {}
    /// Sets the three color channels. The step chooses alpha.
    channel_values(double first, double second, double third)
        : values_{first, second, third}, has_alpha_{false} {}
    /// Sets all four channels, so `cv::Scalar{2, 2, 2}` sets alpha to 0.
    channel_values(cv::Scalar values) : values_{std::move(values)}, has_alpha_{true} {}

    /// Returns four floats. The last is `default_alpha`, unless the constructor has set alpha.
    /// Throws unless all are finite.
    [[nodiscard]] std::vector<float> with_alpha(double default_alpha) const;

private:
    cv::Scalar values_;
    bool has_alpha_;
};

/// How a warp or stencil reads its input. An empty member selects the step's default.
struct sampling {
    /// The interpolation of a warp. All warps of one pass that set it must agree.
    std::optional<ferry::interpolation> interpolation{};
    /// The extrapolation outside the step's input.
    std::optional<ferry::border> border{};
    /// The value of a constant border, and of invalid positions under any border.
    channel_values fill = cv::Scalar{};
    /// If true, a linear or cubic warp filters as Pillow and torchvision do. The kernel is
    /// stretched by the box of interpolation::area, its weights are normalized, and cubic has a =
    /// -0.5. A `replicate` border gives no weight to the pixels outside the source. It applies to
    /// all warps of one pass.
    bool antialias = false;
};

/// A named kernel argument, which can change without recompilation. The code of a step reads it as
/// a `float` if it has one value, and otherwise as a `const float*`.
struct parameter {
    std::string name;           ///< An OpenCL C identifier.
    std::vector<float> values;  ///< 1 to 4096 values.
};

/// Describes a step, or a part of one, for one input. A plan lowers it to a node of its graph.
///
/// `code` is vectorized over lanes: 1, 4, 8 or 16 adjacent pixels. The type `real` has a float for
/// each lane, `whole` an int, and `mask` the result of a comparison. All code can read `channels`,
/// its parameters, and `global const float* table` if the stage has a table. Values that may change
/// between runs belong in `parameters` or `table`, since other `code` needs a new plan.
///
/// `keeps_range`, `saturates`, `ignores_channels`, `is_conversion`, `arithmetic`, `reach`, `map`
/// and `keeps_axes` are guarantees that enable optimizations. They are not checked, and a false one
/// gives wrong pixels.
struct stage {
    /// The access pattern of a stage, which determines the variables that its `code` uses.
    enum class kind : std::uint8_t {
        point,    ///< Modifies the channels `real c[4]` of one pixel.
        warp,     ///< Changes `real x, y` from an output position to an input position.
        stencil,  ///< Sets `c`, initially 0, from the neighbors `TAP(dx, dy).c[i]`.
        /// Runs for each input, and accumulates its pixel `c`, which was sampled at `x, y`, into
        /// `real merged[5]`, initially 0.
        merge,
        /// Reduces the image to a small result. Its kernel interface is internal to ferry.
        reduction,
        /// Runs kernels of its own, which may change the size. Its interface is internal to ferry.
        custom_kernel,
    };

    /// The class of a warp's mapping. Each is a subset of the previous, and allows faster code.
    enum class shape : std::uint8_t {
        any,              ///< An arbitrary mapping.
        smooth,           ///< Continuous, and described by samples that lie 30 pixels apart.
        affine,           ///< An affine mapping.
        integer_aligned,  ///< An affine mapping from pixel centers to pixel centers.
    };

    /// The arithmetic of a point stage or stencil. Unless it is `any`, `real` may be a vector of
    /// 8-bit or 16-bit integers, so the code may combine values only by the functions that are
    /// listed.
    enum class arithmetic_class : std::uint8_t {
        any,  ///< Any arithmetic on floats.
        /// Maps integers in [0, white] to such integers, by `exceeds`, `lookup_byte` and `?:`.
        integer_function,
        /// Adds the results of `weigh`, or calls `average`. The weights of each sum are not
        /// negative and add up to 1, and a sum has at most one term for each tap or channel.
        weighted_mean,
        /// Copies input values or white, by assignment, `vmin`, `vmax` and `to_element`.
        selection,
    };

    /// The mask and scratch memory of a built-in reduction. The stage's `output` is its result.
    struct reduction_info {
        /// If it is not empty, pixels where this mono8 frame is 0 are excluded.
        ferry::frame mask{};
        /// The scratch memory that all work-groups share. It is zero at the start of a run, and
        /// the reduction must reset it to zero.
        std::size_t common_bytes = 0;
        /// The scratch memory of each work-group.
        std::size_t group_bytes = 0;
        /// Additional scratch memory for each work-group, if a group has only one work-item.
        std::size_t single_item_scratch_bytes = 0;
        /// The number of work-groups that combine the partial results, if a second kernel does.
        int finish_group_count = 1;
        /// If true, the result becomes the next stage's `table`, and the image passes unchanged.
        bool outputs_table = false;
    };

    /// One launch of a built-in custom kernel, whose source is the stage's `library`.
    struct kernel_launch {
        /// The name of the kernel function.
        std::string entry_point;
        /// Returns the global size, for work-items that each suit `item_width` adjacent pixels, in
        /// groups of `group_size` by 1. If it is empty, the work-items cover the stage's input.
        std::function<cv::Size(int item_width, int group_size)> get_item_count{};
    };

    kind type = kind::point;  ///< The access pattern.
    image_spec output;        ///< The image that the stage produces. Only a warp changes the size.
    std::string code{};       ///< The body of an OpenCL C function.
    std::string library{};    ///< OpenCL C definitions that `code` uses.
    std::vector<parameter> parameters{};  ///< The named values that `code` reads.
    /// A continuous CV_32F matrix that `code` reads as `table`. The plan shares its data, and
    /// uploads it only when the address changes, so new values need a new cv::Mat.
    cv::Mat table{};
    /// True if inputs in [0, white] give outputs in [0, white], where white is 255, 65535 or 1.0.
    /// The kernel may then omit the final clamp.
    bool keeps_range = false;
    /// True if that holds for any input. On a sensor's codes, white is the largest code.
    bool saturates = false;
    /// True if a point stage, stencil or merge applies one function to each channel independently,
    /// for any parameter values.
    bool ignores_channels = false;
    /// True if a point stage changes only the format, and preserves each color or distance.
    bool is_conversion = false;
    /// True if the output may be negative. A later point stage must then map the values before an
    /// integer format can store them.
    bool has_signed_output = false;
    /// For a point stage or stencil: the arithmetic that its code uses.
    arithmetic_class arithmetic = arithmetic_class::any;
    /// For a point stage or stencil: true if its code reads the pixel's position `real x, y`.
    bool reads_position = false;

    /// For a warp or stencil: the extrapolation outside its input.
    ferry::border border = ferry::border::constant;
    /// For a warp or stencil: the four channels of a constant border or an invalid position.
    std::vector<float> fill{0, 0, 0, 0};

    /// For a stencil: its radius, which is the maximum |dx| and |dy| of its taps. A stencil with a
    /// known radius is several times faster.
    std::optional<cv::Size> reach{};

    /// For a warp: the interpolation that it requires, if any.
    std::optional<ferry::interpolation> interpolation{};
    /// For a warp: true if it requires sampling::antialias.
    bool antialias = false;
    /// For a warp: the class of its mapping.
    shape map = shape::any;
    /// For a warp: true if it is affine, with neither rotation nor shear.
    bool keeps_axes = false;
    /// For a warp that only crops: the rectangle of the input.
    std::optional<cv::Rect> window{};
    /// For a warp: its mapping on the host, from an output position to an input position, or to
    /// NaN if the position is invalid. It must agree with `code`, since a plan may upload only the
    /// rows that it gives.
    std::function<cv::Point2d(cv::Point2d)> to_input{};

    /// The number of inputs of a merge, or of a stage before it whose values differ between them.
    int input_count = 1;
    /// For a merge: the code that sets `c` from `merged` after the last input.
    std::string finish{};
    /// For a merge: true if samples outside an input have zero weight, so that no fill is needed.
    bool skips_fill = false;

    /// For a reduction: its mask and scratch memory.
    reduction_info reduction{};

    /// For a point stage: the formats of the side images of graph::add_steps(), whose pixels its
    /// code reads as `SIDE_PIXEL(0).c[i]` and so on. They must be interleaved, and have the input's
    /// size.
    std::vector<format> side_formats{};

    /// For a custom kernel: its launches, in order.
    std::vector<kernel_launch> launches{};
    /// For a custom kernel: the bytes of uninitialized memory that its launches share.
    std::size_t scratch_bytes = 0;
    /// For a custom kernel: true if it also writes its last side image.
    bool updates_side_image = false;
};

/// One operation of a pipeline. It is a copyable value, and the same type for built-in and custom
/// steps.
///
/// A function that returns a built-in step needs no device, and copies its arguments, except for
/// the pixels of a mask. An invalid argument throws a ferry::error there, or at the latest when the
/// step is passed to a plan.
struct step {
    /// The name in error messages and in pass_info.
    std::string name;
    /// Lowers the step to stages for `input`, or throws a ferry::error if it does not accept
    /// `input`. A plan stores this function, and calls it again on any thread that changes a step
    /// or runs a batch of crops. It must not call the plan.
    std::function<std::vector<stage>(const image_spec& input)> fit;
    /// Optional, if `fit` gives one warp of which only stage::parameters and stage::to_input depend
    /// on the input's size. It overwrites those two for `input_size`, which speeds up a batch of
    /// crops.
    std::function<void(cv::Size input_size, std::vector<parameter>& parameters,
                       std::function<cv::Point2d(cv::Point2d)>& to_input)>
        refit{};
    /// If true, and all earlier steps have it too, `fit` receives a raw input with its Bayer
    /// pattern and its `bits`, in 16-bit words. The stages then see one channel of the sensor's
    /// codes. Any other step receives BGR or mono, whose white level is that of its depth.
    bool takes_raw_input = false;
};

/// A sequence of steps, each of which processes the output of the previous one.
using pipeline = std::vector<step>;

/// Returns a custom point step. `code` is OpenCL C that modifies `float4 pixel`, which holds the
/// channels in the image's order and scale, for example `pixel.xyz *= gain;`. It reads `parameters`
/// by name and the pixel's coordinates as `float2 position`, and `return;` ends it for the current
/// pixel. If it does not compile, the plan's constructor throws.
[[nodiscard]] step point_step(std::string name, std::string code,
                              std::vector<parameter> parameters = {});

/// The options of warp_step().
struct warp_step_options {
    /// The output size. The default is the input size.
    std::optional<cv::Size> size{};
    /// The defaults are linear interpolation and a constant border.
    ferry::sampling sampling{};
    /// The same mapping on the host, which plan::to_source() requires. Without it, the warp is
    /// assumed to enlarge the image, so it does not fuse with an earlier warp that shrinks it.
    std::function<cv::Point2d(cv::Point2d)> to_input{};
};

/// Returns a custom warp. `code` is OpenCL C that changes `float2 position` from an output pixel to
/// its position in the input, or to NaN if it has none, for example
/// `position.x += amplitude * sin(position.y / 10);`. Otherwise it is as for point_step().
[[nodiscard]] step warp_step(std::string name, std::string code,
                             std::vector<parameter> parameters = {},
                             warp_step_options options = {});

}  // namespace ferry
