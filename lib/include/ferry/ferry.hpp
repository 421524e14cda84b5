#pragma once

/// @file
/// Includes all of ferry except iterators.hpp, which is slow to compile.

/// @namespace ferry
/// Image transfer and processing on OpenCL devices, built on Boost.Compute and OpenCV.
///
/// The following contracts hold in every header, unless it states otherwise.
///
/// **Ownership.** An object copies or keeps alive whatever it is constructed from, so objects may
/// be destroyed in any order, even with commands pending. The exception is a `cv::Mat` that wraps
/// the caller's pointer: ferry cannot keep that memory alive. A returned reference is valid for the
/// lifetime of the object that returned it. A moved-from object can only be assigned to or
/// destroyed.
///
/// **Blocking.** An operation from frame to frame is enqueued on device::queue(), and returns
/// without waiting for the device. The documentation of a call that waits says that it blocks. Any
/// call may compile a kernel on first use, which can take seconds.
///
/// **Thread safety.** Any number of threads may call the member functions of one object
/// concurrently, provided that none assigns to it or destroys it. Operations on one frame take
/// effect in the order of their calls.
///
/// **Errors.** An invalid argument, such as an empty frame or a frame of another device, throws
/// ferry::error. A failed OpenCL call throws device_error. If a command fails after its call has
/// returned, the next call that blocks for its result throws, provided that the driver reports the
/// failure. After a device_error, the output pixels are unspecified. The only destructor that can
/// throw is that of `borrowed`.

#include <ferry/borrow.hpp>
#include <ferry/calibration.hpp>
#include <ferry/camera.hpp>
#include <ferry/constants.hpp>
#include <ferry/copy.hpp>
#include <ferry/depth.hpp>
#include <ferry/device.hpp>
#include <ferry/device_camera.hpp>
#include <ferry/error.hpp>
#include <ferry/format.hpp>
#include <ferry/frame.hpp>
#include <ferry/graph.hpp>
#include <ferry/host_memory.hpp>
#include <ferry/kernel.hpp>
#include <ferry/mapping.hpp>
#include <ferry/memory_usage.hpp>
#include <ferry/merges.hpp>
#include <ferry/plan.hpp>
#include <ferry/point_list.hpp>
#include <ferry/point_steps.hpp>
#include <ferry/pose.hpp>
#include <ferry/preprocessor.hpp>
#include <ferry/raw.hpp>
#include <ferry/rig.hpp>
#include <ferry/route.hpp>
#include <ferry/statistics.hpp>
#include <ferry/stencils.hpp>
#include <ferry/step.hpp>
#include <ferry/stereo.hpp>
#include <ferry/stream.hpp>
#include <ferry/submit.hpp>
#include <ferry/timeline.hpp>
#include <ferry/transfer.hpp>
#include <ferry/umat.hpp>
#include <ferry/version.hpp>
#include <ferry/view.hpp>
#include <ferry/warps.hpp>
