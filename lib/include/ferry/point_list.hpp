#pragma once

/// @file
/// `point_list`: a variable number of 3D points in device memory, and compaction of a cloud to one.

#include <memory>

#include <opencv2/core/mat.hpp>

#include <ferry/frame.hpp>

namespace ferry {

/// A list of points in device memory. Its length is stored on the device too, so filling the list
/// does not synchronize with the host. Like a frame, it is a handle: copies share the points.
class point_list {
public:
    /// Allocates an empty list with a capacity of `cloud_size.area()` points. Throws unless
    /// `point_format` is xyz32f or xyzrgb32f, and the capacity fits an `int`.
    point_list(const device& device, const format& point_format, cv::Size cloud_size);

    /// Returns the one-row frame that holds the points. Those from index size() on are unspecified.
    [[nodiscard]] const frame& storage() const noexcept;
    /// Returns a frame that holds size() as one `int`, for custom kernels. It does not block.
    [[nodiscard]] const frame& count() const noexcept;

    /// Returns the number of points. It blocks until the kernels that fill the list have finished.
    [[nodiscard]] int size() const;
    /// Returns a view of the first size() points of storage(), or an empty frame if there are none.
    /// It blocks as size() does.
    [[nodiscard]] frame points() const;

private:
    friend void compact(const frame& cloud, const point_list& points);

    struct state;
    std::shared_ptr<state> state_;
};

/// Replaces the contents of `points` by the points of `cloud` whose x, y and z are finite, in
/// row-major order. It does not block. Throws unless `points` has the format of `cloud`, the
/// capacity for all of its pixels, and a different buffer.
void compact(const frame& cloud, const point_list& points);

/// Returns the points of `source` as one row of CV_32FC3 or CV_32FC4. It blocks.
[[nodiscard]] cv::Mat download(const point_list& source);

}  // namespace ferry
