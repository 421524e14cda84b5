#include <ferry/device.hpp>

#include "runtime/device_state.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {

device::device(std::string_view selector, const device_options& options) {
    detail::call_opencl("opening a device", [&] {
        const compute::device id = detail::select_device(selector);
        state_ = std::make_shared<detail::device_state>(
            compute::command_queue{compute::context{id}, id, detail::get_queue_properties(options)},
            options);
    });
}

device::device(std::size_t index, const device_options& options)
    : device{std::to_string(index), options} {}

device::device(const compute::command_queue& queue, const device_options& options) {
    detail::call_opencl("adopting a queue", [&] {
        detail::require_in_order(queue);
        if (options.timeline && (queue.get_properties() & CL_QUEUE_PROFILING_ENABLE) == 0) {
            detail::fail(
                "options.timeline is set, but queue was created without CL_QUEUE_PROFILING_ENABLE");
        }
        state_ = std::make_shared<detail::device_state>(queue, options);
    });
}

const device_info& device::info() const noexcept {
    return state_->info;
}

const compute::context& device::context() const noexcept {
    return state_->context;
}

compute::command_queue& device::queue() const noexcept {
    return state_->queue;
}

void device::finish() const {
    detail::call_opencl("finishing the queue", [&] { queue().finish(); });
}

}  // namespace ferry
