#pragma once

// The nodes of a lowered graph. A node's structure determines the source of its kernel, and its
// values become kernel arguments.

#include <array>
#include <compare>
#include <span>
#include <variant>

#include <ferry/step.hpp>

namespace ferry::detail {

/// The planes of a YUV image that a kernel accesses.
enum class plane_group : std::uint8_t { all, luma, chroma };

/// An image in memory, or some of its planes, as a kernel addresses it.
struct image_view {
    int image = 0;  ///< The index among the inputs, then the outputs, then the temporary images.
    format pixels{};
    plane_group planes = plane_group::all;
    int fraction_bits = 0;  ///< A stored integer is the value times 2^fraction_bits.

    bool operator==(const image_view&) const = default;
};

/// Reads the rectangle `node_values::window` of an image, and decodes it.
struct input_node {
    image_view source;

    bool operator==(const input_node&) const = default;
};

/// Computes each pixel from the same pixel of its first input. A second input is a reduce node,
/// whose result is the table.
struct map_node {
    bool is_conversion = false;

    bool operator==(const map_node&) const = default;
};

/// Samples its input at the positions that its code computes.
struct resample_node {
    ferry::border border = ferry::border::constant;
    stage::shape map = stage::shape::any;
    bool keeps_axes = false;
    bool is_crop = false;  ///< If true, it extracts `node_values::window`.
    /// The interpolation that all warps of its composition share.
    interpolation method = interpolation::nearest;
    bool is_antialiased = false;  ///< Likewise. It is false for nearest and area.

    /// Returns true if the filter widens with the footprint of an output pixel.
    [[nodiscard]] bool has_footprint() const {
        return is_antialiased || method == interpolation::area;
    }
    /// Returns true if a sample reads at most the 2x2 pixels around its position.
    [[nodiscard]] bool is_at_most_bilinear() const {
        return !is_antialiased && method <= interpolation::linear;
    }
    /// Returns the radius of the filter, in footprints if it has_footprint() and else in pixels.
    [[nodiscard]] double get_support() const {
        constexpr std::array supports{0.5, 1.0, 2.0, 0.5, 3.0};
        return supports.at(static_cast<std::size_t>(method));
    }

    bool operator==(const resample_node&) const = default;
};

/// Computes each pixel from a neighborhood.
struct stencil_node {
    ferry::border border = ferry::border::constant;
    std::optional<cv::Size> radius{};

    /// Returns the pixels within the radius, if that is known.
    [[nodiscard]] std::optional<int> get_tap_count() const {
        return radius ? std::optional{(*radius * 2 + cv::Size{1, 1}).area()} : std::nullopt;
    }

    bool operator==(const stencil_node&) const = default;
};

/// Computes each pixel from the same pixel of several inputs.
struct merge_node {
    std::string finish_code{};
    bool skips_fill = false;

    bool operator==(const merge_node&) const = default;
};

/// Reduces its input to a small result. The members are those of stage::reduction_info.
struct reduce_node {
    bool has_mask = false;
    std::size_t common_bytes = 0;
    std::size_t group_bytes = 0;
    std::size_t single_item_scratch_bytes = 0;
    int finish_group_count = 1;
    bool outputs_table = false;

    bool operator==(const reduce_node&) const = default;
};

/// Runs kernels of its own, which load their input through read_input() and address the target
/// themselves.
struct custom_kernel_node {
    std::vector<std::string> entry_points{};
    std::size_t scratch_bytes = 0;
    bool updates_side_image = false;

    bool operator==(const custom_kernel_node&) const = default;
};

/// Encodes its input, and writes it to an image.
struct output_node {
    image_view target;

    bool operator==(const output_node&) const = default;
};

using node_operation = std::variant<input_node, map_node, resample_node, stencil_node, merge_node,
                                    reduce_node, custom_kernel_node, output_node>;

/// The OpenCL C of a node. ferry's own `prologue` and `epilogue` surround the step's `code`.
struct snippet {
    std::string code{};
    std::string library{};
    std::string prologue{};
    std::string epilogue{};
    bool has_table = false;
    bool is_per_input = false;  ///< True if the values differ between the inputs of a merge.

    bool operator==(const snippet&) const = default;
};

/// The guarantees that type inference and scheduling rely on. See the members of `stage`.
struct value_traits {
    stage::arithmetic_class arithmetic = stage::arithmetic_class::any;
    bool keeps_range = false;
    bool ignores_channels = false;
    bool reads_position = false;
    bool saturates = false;

    bool operator==(const value_traits&) const = default;
};

/// The properties of a node that are compiled into its kernel.
struct node_structure {
    node_operation operation{};
    format input_format{};
    format output_format{};
    snippet body{};
    value_traits traits{};
    /// The stored images that a map node or a custom kernel reads besides its input.
    std::vector<image_view> side_images{};
    /// True if a later warp is composed with this warp or an earlier one. The node's result then
    /// exists only at the sampled positions, and cannot be stored.
    bool continues_composition = false;

    bool operator==(const node_structure&) const = default;
};

/// What a kernel needs to know about the geometry of composed warps. Must match `sampling_hints`
/// in the OpenCL C library.
struct sampling_hints {
    int prefetch_row_offset = 2;  ///< The source rows between adjacent output rows; at least 2.
    float source_step_x = 1;      ///< The source columns between adjacent output columns.
    float max_filter_width = 1;   ///< The limit on each side of a footprint.
    cv::Size2f footprint{1, 1};   ///< That of every output pixel, if the warps are affine.
};

/// The properties of a node that may change without compilation.
struct node_values {
    cv::Size input_size{};
    cv::Size size{};
    std::vector<parameter> parameters{};
    /// For a merge: the parameters for each input after the first.
    std::vector<std::vector<parameter>> other_input_parameters{};
    cv::Mat table{};
    std::array<float, 4> fill{};
    cv::Rect window{};
    std::function<cv::Point2d(cv::Point2d)> to_input{};
    frame mask{};
    std::vector<stage::kernel_launch> launches{};
    sampling_hints hints{};  ///< Set on the last warp of a composition.
    /// On the same warp: how far beyond the pixels next to a position the composition samples.
    double filter_radius = 0;
    /// The interpolation that the step requests, from which resample_node::method is derived.
    std::optional<interpolation> requested_method{};
    bool requests_antialias = false;
};

/// Identifies a stage of a step.
struct stage_key {
    std::size_t step_index = 0;
    int stage_index = 0;

    auto operator<=>(const stage_key&) const = default;
};

/// The step from which a node was lowered.
struct node_origin {
    std::string step_name{};
    stage_key key{};
    int merge_input_index = 0;  ///< Before a merge, the index of the merge's input.
};

/// One operation of a lowered graph.
struct node : node_structure, node_values {
    node_origin origin{};
    std::vector<int> inputs{};  ///< The indices of earlier nodes.

    template <class Operation>
    [[nodiscard]] const Operation* get_if() const {
        return std::get_if<Operation>(&operation);
    }
    template <class Operation>
    [[nodiscard]] bool is() const {
        return std::holds_alternative<Operation>(operation);
    }
};

/// The format and size of an image in memory.
struct image_type {
    format pixels;
    cv::Size size;
};

/// A graph whose steps have been lowered to nodes.
struct lowered_graph {
    std::vector<node> nodes;  ///< In topological order. A reader of an image follows its writers.
    /// The inputs, the outputs, and then the images between the passes that resample YUV planes.
    std::vector<image_type> images;
    std::vector<image_spec> outputs;
    int first_temporary = 0;  ///< The index of the first image that is neither input nor output.
};

/// Returns true if one function of a kernel serves both nodes.
[[nodiscard]] bool have_same_structure(const node& first, const node& second);

/// Returns true if the same kernels serve both graphs.
[[nodiscard]] bool have_same_structure(const lowered_graph& first, const lowered_graph& second);

/// Returns the index of the output node that writes all planes of `image`, or its luma; or -1 if
/// `image` is an input.
[[nodiscard]] int find_writer(const lowered_graph& graph, int image);

/// Returns true if the fill of `current` may become one of its values.
[[nodiscard]] bool uses_fill(const node& current);

/// Returns the operation of `warp`, which must be a resample node.
[[nodiscard]] inline const resample_node& get_resampling(const node& warp) {
    return std::get<resample_node>(warp.operation);
}

/// Returns true if `current` is a resample node that only extracts its window.
[[nodiscard]] bool is_crop(const node& current);

/// Returns the number of channels that a kernel loads, which is 1 for a Bayer mosaic.
[[nodiscard]] inline int get_channel_count(const format& pixels) {
    return pixels.is_bayer() ? 1 : pixels.channels();
}

/// Returns true if `pixels` holds unsigned integers of 8 or 16 bits.
[[nodiscard]] inline bool has_unsigned_integers(const format& pixels) {
    return pixels.depth == CV_8U || pixels.depth == CV_16U;
}

/// Throws an error that names the step, its input and `cause`.
[[noreturn]] void throw_input_error(const node_origin& origin, const image_type& input,
                                    std::string_view cause);

}  // namespace ferry::detail
