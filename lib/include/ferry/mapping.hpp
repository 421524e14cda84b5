#pragma once

/// @file
/// Scoped host access to the pixels of a frame.

#include <memory>

#include <opencv2/core/mat.hpp>

#include <ferry/frame.hpp>

namespace ferry {

/// Maps a frame into host memory. Nothing is copied if the device has unified memory.
///
/// The frame stays alive and mapped until this object, its copies and every `cv::Mat` obtained from
/// them are destroyed. Until then, device operations on the frame or on any view of it throw. So
/// does a second mapping, unless both use access::read.
class mapping {
public:
    /// Blocks until the pending commands on `target` have finished, and throws if one failed.
    /// Do not write to a mapping whose `mode` is access::read: such writes reach the frame on some
    /// devices and are lost on others.
    mapping(const frame& target, access mode);

    /// Returns the image, with its planes stacked as format::mat_size() describes. Throws if the
    /// planes are not adjacent in that layout; use plane() in that case.
    [[nodiscard]] cv::Mat mat() const;

    /// Returns the plane at `index`. Throws if `index` is out of range.
    [[nodiscard]] cv::Mat plane(int index) const;

private:
    struct state;
    std::shared_ptr<state> state_;
};

}  // namespace ferry
