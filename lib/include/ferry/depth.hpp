#pragma once

/// @file
/// `depth_camera`: conversion of depth frames to point clouds, and their registration to another
/// camera.
///
/// A depth frame is depth16 or mono16 in the units of ferry::depth_options, or depth32f or mono32f
/// in metres. Any value other than a positive number below 1e30 is a missing reading.

#include <cstdint>
#include <memory>

#include <ferry/device_camera.hpp>
#include <ferry/point_list.hpp>

namespace ferry {

/// The distance that the values of a depth image measure.
enum class depth_measure : std::uint8_t {
    z,      ///< Along the optical axis. A ray at 90 degrees or more from the axis has no point.
    range,  ///< Along the ray of each pixel, which may point in any direction.
};

/// The meaning of the values in the depth frames of a depth_camera.
struct depth_options {
    double units_per_metre = 1000;             ///< The unit of 16-bit inputs and outputs.
    depth_measure measure = depth_measure::z;  ///< The distance that a value measures.
};

/// Returns a point step that marks each reading of a depth image as missing, unless it is from
/// `min_metres` to `max_metres`. `units_per_metre` applies to a depth16 input that has no unit.
[[nodiscard]] step depth_range(double min_metres, double max_metres, double units_per_metre = 1000);

/// Returns a step that converts a depth image of `calibration` to an organized cloud, like
/// depth_camera::to_cloud(). It fuses with the steps before it, such as disparity_to_depth().
///
/// If `color_format` is set, the cloud is xyzrgb32f, and its colors are the first side image of
/// graph::add_steps(). The unit of a depth16 input, if that has one, replaces that of `options`.
/// The rays of a distorting lens are computed in each run, whereas a depth_camera keeps them in a
/// table.
[[nodiscard]] step depth_to_cloud(const camera& calibration, const pose& camera_pose = {},
                                  const depth_options& options = {},
                                  std::optional<format> color_format = {});

/// Converts the depth frames of one camera, of any lens model, to points or to the view of another
/// camera. It is a handle: copies share the kernels and tables.
///
/// Each call enqueues its kernels on the device's queue and does not block. It throws unless the
/// frames have the documented formats and the size of their camera.
///
/// The rays of a pinhole are computed in the kernel. Any other lens gets a ray table of 8 bytes per
/// pixel on first use, and a second one for register_to(), so reuse the object between frames.
class depth_camera {
public:
    /// Shares `camera`, so that later calls of its set_pose() apply here too. Throws if `camera`
    /// has no size, or if `options.units_per_metre` is not positive.
    explicit depth_camera(const device_camera& camera, const depth_options& options = {});

    /// Writes the organized xyz32f `cloud`: the world point of each pixel in metres, or NaN if the
    /// pixel has no reading or no ray. Throws if `cloud` shares a buffer with an input.
    void to_cloud(const frame& depth, const frame& cloud) const;
    /// Writes an organized xyzrgb32f `cloud`, whose fourth channel holds the bytes B, G, R and A,
    /// like PCL's `rgba` field. `color` is mono8, bgr8, rgb8, bgra8 or rgba8, from the same camera.
    void to_cloud(const frame& depth, const frame& color, const frame& cloud) const;

    /// Fills the xyz32f list `points` as to_cloud() and compact() would, without storing the cloud.
    void to_points(const frame& depth, const point_list& points) const;
    /// Fills the xyzrgb32f list `points` in the same way, with the colors of `color`.
    void to_points(const frame& depth, const frame& color, const point_list& points) const;

    /// Writes to `registered` the depth frame that `target_camera` would see from its pose, with
    /// the same depth_options. The two frames may overlap. Both cameras must be on one device.
    ///
    /// Each reading is a patch between the four corners of its pixel. It covers the target pixels
    /// whose centers are within 1/64 pixel of the bounding box of those corners, so enlargement
    /// leaves no holes. Neighbors whose distances differ by less than 3% share their corners, so
    /// parallax leaves no cracks. A patch wider than 64 pixels of the coarser camera is dropped.
    ///
    /// A pixel gets the distance of the center of the nearest patch that covers it, which is
    /// deterministic and never interpolated. It is 0 if no patch covers it, or if the distance
    /// overflows a 16-bit `registered`.
    void register_to(const device_camera& target_camera, const frame& depth,
                     const frame& registered) const;

private:
    struct state;
    std::shared_ptr<state> state_;
};

}  // namespace ferry
