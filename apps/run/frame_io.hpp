#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>

#include <opencv2/core/mat.hpp>

#include <ferry/plan.hpp>

#include "io/video/module.hpp"

namespace ferry::apps {

/// A sequence of frames. Each is read in two calls, since its header selects the memory for it.
class frame_source {
public:
    virtual ~frame_source() = default;

    /// Returns nothing at the end.
    [[nodiscard]] virtual std::optional<video::frame_header> read_header() = 0;
    /// Fills `image`, which has the stacked size and type for the last header. Returns false at the
    /// end, or if `stop` ends the wait for input.
    [[nodiscard]] virtual bool read_pixels(cv::Mat& image, const std::stop_token& stop) = 0;
    /// Null unless the source is a video file or a camera.
    [[nodiscard]] virtual const video::reader* get_reader() const { return nullptr; }
};

class frame_sink {
public:
    virtual ~frame_sink() = default;

    /// Returns the plan for this frame and the following ones with the same description. The first
    /// call opens the output, and throws if that cannot hold the results.
    [[nodiscard]] virtual plan select_plan(const video::frame_header& header) = 0;
    /// `image` is a result of the last plan, whose output is `spec`.
    virtual void write_frame(const cv::Mat& image, const image_spec& spec,
                             const video::frame_metadata* metadata) = 0;
    /// A video file appears only now. `is_input_complete` is false if --frames ended the input.
    virtual void finish(bool /*is_input_complete*/) {}
};

}  // namespace ferry::apps
