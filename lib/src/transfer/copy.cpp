// Copies from cv::Mat to cv::Mat, and from frame to frame.

#include <ferry/copy.hpp>

#include "memory/access_scope.hpp"
#include "memory/mat_utilities.hpp"
#include "memory/out_of_memory.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"
#include "runtime/timeline_recorder.hpp"
#include "transfer/aligned_copy_kernel.hpp"
#include "transfer/buffer_commands.hpp"
#include "transfer/host_copy.hpp"

namespace ferry {
namespace {

using internals = detail::frame_internals;

bool has_overlapping_memory(const cv::Mat& first, const cv::Mat& second) {
    const std::less<> is_less;
    return is_less(first.data, second.data + detail::get_span_bytes(second)) &&
           is_less(second.data, first.data + detail::get_span_bytes(first));
}

void copy_non_overlapping(const cv::Mat& source, const cv::Mat& target) {
    detail::copy_rows_in_parallel(reinterpret_cast<const std::byte*>(source.data),
                                  reinterpret_cast<std::byte*>(target.data),
                                  {.row_bytes = source.cols * source.elemSize(),
                                   .row_count = static_cast<std::size_t>(source.rows),
                                   .source = {0, source.step[0]},
                                   .target = {0, target.step[0]}});
}

/// Enqueues one copy for each plane, and returns the event of the last.
compute::event copy_non_overlapping(const frame& source, const frame& target,
                                    const event_list& after) {
    if (detail::foreign_queue* const queue = detail::get_foreign_queue(target)) {
        detail::wait_for(detail::make_wait_list(after));
        queue->enqueue_copy(source, target);
        return {};
    }
    detail::device_state& device = source.device().state();
    detail::access_scope scope{device.queue, {reads(source), writes(target)}, after};
    const compute::buffer& source_buffer = internals::get_buffer(source);
    const compute::buffer& target_buffer = internals::get_buffer(target);
    const format& pixel_format = source.format();
    compute::event event;
    for (int plane = 0; plane < pixel_format.get_plane_count(); ++plane) {
        const detail::copy_region region{
            detail::get_row_bytes(pixel_format, source.size(), plane),
            static_cast<std::size_t>(pixel_format.plane_size(plane, source.size()).height),
            internals::get_placement(source, plane), internals::get_placement(target, plane)};
        event = retry_on_out_of_memory(device, [&] {
            if (detail::aligned_copy_kernel::can_copy(source, target, region)) {
                return device.get_service<detail::aligned_copy_kernel>().enqueue_copy(
                    source_buffer, target_buffer, region, scope.get_wait_list());
            }
            return detail::enqueue_buffer_copy(device.queue, source_buffer, target_buffer, region,
                                               scope.get_wait_list());
        });
        scope.commit(event);
        record_timeline_entry(device, activity::copy, "frame", region.get_byte_count(), event);
    }
    return event;
}

}  // namespace

void copy(const cv::Mat& source, cv::OutputArray target) {
    detail::require_image(source);
    const cv::Mat output = detail::prepare_output(target, source.size(), source.type());
    copy_non_overlapping(has_overlapping_memory(source, output) ? source.clone() : source, output);
}

compute::event copy(const frame& source, const frame& target, const event_list& after) {
    return detail::call_opencl("copying a frame", [&] {
        const bool may_overlap = detail::may_overlap(source, target);
        if (source.format() != target.format() || source.size() != target.size()) {
            detail::fail("target is {}, expected the size and format of source, which is {}",
                         detail::describe_frame(target), detail::describe_frame(source));
        }
        if (!may_overlap) {
            return copy_non_overlapping(source, target, after);
        }
        const frame temporary =
            detail::allocate_on_same_queue(source, source.format(), source.size());
        copy_non_overlapping(source, temporary, after);
        return copy_non_overlapping(temporary, target, {});
    });
}

}  // namespace ferry
