#pragma once

#include <optional>

#include <ferry/graph.hpp>

#include "run/orientation.hpp"

namespace ferry::apps {

/// Describes the steps that an input needs before the user's steps, and an output after them.
struct io_adapter {
    video::orientation orientation{};  ///< For a video, it is applied before the steps.
    /// Unless empty, the result is resized to `content_size` and centered in `output_size`.
    cv::Size content_size{};
    cv::Size output_size{};
    std::optional<format> output_format{};

    bool operator==(const io_adapter&) const = default;
};

/// Selects the outputs of a graph: the result image if any, followed by one for each reduction.
struct output_selection {
    bool has_image = true;
    pipeline reductions{};  ///< They read the result of the user's steps, before any adaptation.
    /// The user's last step converts to YUV. That only selects how the result is stored, so the
    /// reductions read its input.
    bool ends_with_yuv_conversion = false;
};

/// Returns the graph in which all of `outputs` share the user's steps.
[[nodiscard]] graph make_graph(const image_spec& input, const pipeline_factory& make_steps,
                               const io_adapter& adapter, const output_selection& outputs);

/// Returns the format, size and pixel aspect that the steps produce from `input`, without
/// compiling.
[[nodiscard]] video::result_description describe_result(const pipeline_factory& make_steps,
                                                        const video::frame_description& input);

/// Returns the adapter that converts `result` to the fixed size, pixel aspect and format of
/// `output`.
[[nodiscard]] io_adapter make_adapter(const video::orientation& orientation,
                                      const video::result_description& result,
                                      const video::result_description& output);

}  // namespace ferry::apps
