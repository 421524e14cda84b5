#pragma once

// The result of code generation. It refers to no queue or buffer, so an executor needs only to
// compile the source, supply the arguments that the bindings name, and launch.

#include "compiler/schedule.hpp"

namespace ferry::detail {

/// Must match `image_descriptor` in image.cl.
struct image_descriptor {
    std::array<std::uint64_t, 4> offset{};
    std::array<std::uint64_t, 4> pitch{};
    cv::Rect window;
};

/// Must match `launch_info` in image.cl.
struct launch_info {
    int source_index = 0;
    int allows_word_overread = 0;
    int first_row = 0;
    int tile_height = 1;
    int tiles_per_item = 1;  ///< The tiles that a work-item of a reduction processes.
    int group_count = 0;
};

/// Says where a member of the struct `kernel_uniforms` comes from.
struct uniform_binding {
    enum class kind : std::uint8_t {
        source,
        target,
        mask,
        side_image,
        launch,
        mirrored_axes,
        axis_maps,
        hints,
        parameter,
        fill,
        input_size,
        padding
    };

    kind type;
    int position = 0;       ///< The node, among those of a kernel_branch.
    std::size_t index = 0;  ///< Of the node's parameter or side image.
};

/// Says which buffer a pointer parameter receives.
struct buffer_binding {
    enum class kind : std::uint8_t { target, source, table, mask, side_image, scratch };

    kind type;
    int index = 0;  ///< The source's index, or the node's position in a kernel_branch.
    std::size_t side_index = 0;
};

/// The maximum number of source buffers in one launch of a batch.
inline constexpr std::size_t max_batch_sources = 16;

/// What the code of a kernel depends on, besides its nodes and its schedule.
struct kernel_variant {
    bool uses_generic_loads = false;  ///< See needs_generic_loads().
    bool is_batch = false;
    /// Requires schedule::has_aligned_variant, and has_aligned_rows() for the source and target.
    bool assumes_aligned_rows = false;

    auto operator<=>(const kernel_variant&) const = default;
};

/// The program of a fused kernel, whose entry points are launched in order.
///
/// The parameters of each are `buffers`, and then one `kernel_uniforms` by value for each branch.
/// If `has_uniform_buffer`, they are instead followed by a buffer of those structs, the number of
/// images, and the rows of work-items for each image.
struct kernel_code {
    std::string source;
    std::vector<std::string> entry_points;
    std::vector<buffer_binding> buffers;
    std::vector<uniform_binding> uniforms;
    bool has_uniform_buffer = false;
};

/// Generates the program of `kernel`, which is part of `graph`.
[[nodiscard]] kernel_code generate_code(const lowered_graph& graph,
                                        std::span<const value_type> types,
                                        const fused_kernel& kernel, const schedule& tiling,
                                        const device_traits& device, kernel_variant variant);

/// Returns one line, such as "step 1 (tint), line 2: expected ';'", for each error in `build_log`
/// that lies in the code of one of `nodes`. `source` is the program that has failed.
[[nodiscard]] std::string describe_step_errors(std::string_view build_log, std::string_view source,
                                               const node_list& nodes);

}  // namespace ferry::detail
