#pragma once

/// @file
/// Event ordering for the caller's own OpenCL commands on frames.

#include <functional>
#include <initializer_list>
#include <span>

#include <ferry/frame.hpp>

namespace ferry {

/// Orders the caller's OpenCL commands with all other operations on `frames`.
///
/// Calls `enqueue` immediately, which must put its commands on `queue`, an in-order queue of the
/// frames' context. Those commands start after the pending commands on `frames`, and later
/// operations wait for them. Does not block. The returned event completes when the commands have.
///
/// The frames are locked while `enqueue` runs. It may use only the frames in `frames`, and only
/// their buffers, which are valid for those commands alone. A ferry launch, copy or transfer inside
/// `enqueue` throws.
///
/// An exception from `enqueue` propagates, and `boost::compute::opencl_error` becomes a
/// device_error. The commands that were already enqueued remain ordered.
compute::event submit(compute::command_queue& queue, std::span<const frame_use> frames,
                      const std::function<void()>& enqueue);

/// Calls submit() with a braced list, such as `{reads(source), writes(target)}`.
inline compute::event submit(compute::command_queue& queue, std::initializer_list<frame_use> frames,
                             const std::function<void()>& enqueue) {
    return submit(queue, std::span{frames.begin(), frames.size()}, enqueue);
}

}  // namespace ferry
