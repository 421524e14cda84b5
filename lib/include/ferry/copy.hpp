#pragma once

/// @file
/// Copies within host memory, between frames, and between frames and OpenCL image objects.

#include <boost/compute/image/image2d.hpp>
#include <opencv2/core/mat.hpp>

#include <ferry/frame.hpp>

namespace ferry {

/// Copies `source` to `target` on the CPU, with several threads for a large image. Blocks. `target`
/// is allocated under the rules of `download()`, and may overlap `source`. Throws `error` if
/// `source` is empty.
void copy(const cv::Mat& source, cv::OutputArray target);

/// Enqueues a copy from `source` to `target` on the device's queue, and returns its event without
/// blocking. The frames may overlap. Throws `error` unless they have the same device, format and
/// size. The copy waits for the events in `after`, and so do all later commands on that queue.
compute::event copy(const frame& source, const frame& target, const event_list& after = {});

/// Creates an `image2d` that can hold the single-plane frame `prototype`, with the channels in the
/// frame's order. Unsigned depths become normalized channel types, signed integer depths stay
/// integers, and 3 channels become 4. Throws `error` for several planes, for `CV_64F`, and if the
/// device does not support images, the format or the size.
[[nodiscard]] compute::image2d image_like(const frame& prototype);

/// Enqueues a copy from the single-plane frame `source` to `target` on the device's queue, and
/// returns its event without blocking.
///
/// The channels keep their order and their bits. Throws `error` unless `target` has the frame's
/// context, size, channel count and bytes per channel. The exception is a 3-channel frame, which
/// needs a 4-channel image; the fourth channel is set to opaque.
///
/// ferry does not order commands that use the `image2d` on other queues. Use `after` and the
/// returned event for that.
compute::event copy(const frame& source, const compute::image2d& target,
                    const event_list& after = {});

/// Enqueues a copy from `source` to the single-plane frame `target`, under the same rules as a copy
/// to an `image2d`. For a 3-channel frame, the image's fourth channel is discarded.
compute::event copy(const compute::image2d& source, const frame& target,
                    const event_list& after = {});

}  // namespace ferry
