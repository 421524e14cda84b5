#include "operations/points/point_frames.hpp"

#include "memory/storage.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {

void require_type(const frame& actual, const format& expected) {
    if (actual.empty()) {
        fail("expected a frame of format {}, got an empty frame", expected.name());
    }
    if (actual.format().mat_type() != expected.mat_type() ||
        actual.format().get_plane_count() > 1) {
        fail("expected a frame of format {}, got {}", expected.name(), describe_frame(actual));
    }
}

void require_same_size(const frame& first, const frame& second) {
    if (first.size() != second.size()) {
        fail("the frames must have the same size, got {} and {}", describe_frame(first),
             describe_frame(second));
    }
}

void require_separate_buffers(const frame& input, const frame& output) {
    if (may_overlap(input, output)) {
        fail(
            "the input ({}) shares its OpenCL buffer with the output; they must be in separate "
            "buffers",
            describe_frame(input));
    }
}

void require_capacity(const point_list& points, cv::Size cloud_size) {
    if (const int capacity = points.storage().size().width;
        cv::Size2l{cloud_size}.area() > capacity) {
        fail("points has a capacity of {}, expected at least {} for a {}x{} cloud", capacity,
             cv::Size2l{cloud_size}.area(), cloud_size.width, cloud_size.height);
    }
}

cv::Size get_calibrated_size(const ferry::camera& camera) {
    if (camera.size().empty()) {
        fail("the camera's image size is unknown; set it with camera::for_size()");
    }
    return camera.size();
}

}  // namespace ferry::detail
