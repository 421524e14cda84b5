#include <boost/algorithm/string/replace.hpp>

#include <ferry/kernel.hpp>

#include "launch/kernel_signature.hpp"
#include "launch/timed_launch.hpp"
#include "launch/work_group_selector.hpp"
#include "memory/access_scope.hpp"
#include "memory/out_of_memory.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"
#include "runtime/program_cache.hpp"
#include "runtime/timeline_recorder.hpp"

namespace ferry {

using detail::fail;

namespace {

/// Creates the kernel `name`, or throws an error that lists the kernels of `program`.
compute::kernel create_kernel(const compute::program& program, const std::string& name) {
    std::string kernel_names;
    try {
        return program.create_kernel(name);
    } catch (const compute::opencl_error& cause) {
        // rusticl reports CL_INVALID_PROGRAM_EXECUTABLE for a built program without kernels.
        const cl_int status = cause.error_code();
        if (status != CL_INVALID_KERNEL_NAME && status != CL_INVALID_PROGRAM_EXECUTABLE) {
            throw;
        }
        if (status == CL_INVALID_KERNEL_NAME &&
            program.get_info<std::size_t>(CL_PROGRAM_NUM_KERNELS) > 0) {
            kernel_names = program.get_info<std::string>(CL_PROGRAM_KERNEL_NAMES);
        }
    }
    const std::string kernel_list =
        kernel_names.empty()
            ? "it has no kernels"
            : "its kernels are: " + boost::replace_all_copy(kernel_names, ";", ", ");
    throw device_error{std::format("the program has no kernel '{}'; {}", name, kernel_list),
                       CL_INVALID_KERNEL_NAME};
}

/// A service of `device_state`: the queue of timed launches.
struct profiling_queue {
    explicit profiling_queue(detail::device_state& device)
        : queue{device.context, device.info.id, CL_QUEUE_PROFILING_ENABLE} {}

    compute::command_queue queue;
};

/// Makes `queue` wait for `event` of another queue. If that fails, it waits on the host instead, so
/// that no untracked command remains, and rethrows.
compute::event enqueue_barrier_or_wait(compute::command_queue& queue, const compute::event& event) {
    try {
        detail::flush_event_queue(event);
        return queue.enqueue_barrier(compute::wait_list{event});
    } catch (const compute::opencl_error&) {
        clWaitForEvents(1, &event.get());
        throw;
    }
}

}  // namespace

struct kernel::state {
    state(ferry::device kernel_device, compute::kernel kernel_handle)
        : device{std::move(kernel_device)},
          handle{std::move(kernel_handle)},
          signature{handle},
          group_selector{handle, device.info().id} {}

    void validate_frame_argument(const argument& kernel_argument) const {
        const frame& target = *kernel_argument.use.target;
        if (target.device() != device) {
            fail("{} belongs to another device than the kernel '{}'",
                 detail::describe_frame(target), handle.name());
        }
        if (kernel_argument.type == argument::kind::frame &&
            target.format().get_plane_count() > 1) {
            fail("{} has several planes; pass each frame::plane() as a separate argument",
                 detail::describe_frame(target));
        }
        const access allowed = target.kernel_access();
        if (allowed != access::read_write && allowed != kernel_argument.use.mode) {
            fail("the kernel '{}' cannot {} a {}-only frame", handle.name(),
                 allowed == access::read ? "write" : "read",
                 allowed == access::read ? "read" : "write");
        }
    }

    void set_argument(std::size_t index, std::span<const std::byte> value,
                      const argument& kernel_argument) const {
        if (const cl_int status = clSetKernelArg(handle.get(), index, value.size(), value.data())) {
            signature.fail_rejected_argument(handle, index, kernel_argument, status);
        }
    }

    void set_arguments(std::span<const argument> arguments) const {
        cl_uint index = 0;
        for (const argument& kernel_argument : arguments) {
            const auto set_next_argument = [&](std::span<const std::byte> value) {
                set_argument(index++, value, kernel_argument);
            };
            const frame* const target = kernel_argument.use.target;
            // A read-only view passes its parent buffer, since OpenCL leaves the use of a
            // sub-buffer and its parent in one launch undefined.
            set_next_argument(target == nullptr
                                  ? kernel_argument.value
                                  : argument{detail::frame_internals::get_buffer(*target)}.value);
            if (kernel_argument.type == argument::kind::frame) {
                set_next_argument(argument{cl_ulong{target->offset()}}.value);
                set_next_argument(argument{cl_ulong{target->pitch()}}.value);
            }
        }
    }

    /// Enqueues the kernel on `queue`, to which one of the frames in `uses` belongs.
    void launch_foreign(detail::foreign_queue& queue, const grid& range,
                        std::span<const argument> arguments, std::span<const frame_use> uses) {
        const std::scoped_lock lock{mutex};
        boost::container::small_vector<const void*, 32> parameters;
        boost::container::small_vector<cl_ulong, 32> placements;
        placements.reserve(2 * uses.size());  // `parameters` points to them.
        for (const argument& kernel_argument : arguments) {
            const frame* const target = kernel_argument.use.target;
            if (kernel_argument.type == argument::kind::memory_object &&
                std::ranges::any_of(kernel_argument.value,
                                    [](std::byte value) { return value != std::byte{}; })) {
                fail(
                    "the kernel '{}' has frames on a cuda_stream, so it cannot take an OpenCL "
                    "buffer",
                    handle.name());
            }
            if (target == nullptr) {  // Only OpenCL checks the size of a value.
                set_argument(parameters.size(), kernel_argument.value, kernel_argument);
            }
            parameters.push_back(target == nullptr
                                     ? static_cast<const void*>(kernel_argument.value.data())
                                     : &detail::frame_internals::get_storage(*target).address);
            if (kernel_argument.type == argument::kind::frame) {
                parameters.push_back(&placements.emplace_back(target->offset()));
                parameters.push_back(&placements.emplace_back(target->pitch()));
            }
        }
        const cv::Size group = select_group_size(range);
        queue.enqueue_kernel(
            {handle,
             loaded_kernel,
             {static_cast<int>(detail::divide_up(range.items.width, group.width)),
              static_cast<int>(detail::divide_up(range.items.height, group.height))},
             group,
             {parameters.data(), parameters.size()},
             uses});
    }

    [[nodiscard]] cv::Size select_group_size(const grid& range) {
        return range.group.empty() ? group_selector.select_divisor_size(range.items) : range.group;
    }

    /// Implements kernel::launch(). If `is_timed`, it returns the event of the kernel.
    compute::event launch(const grid& range, std::span<const argument> arguments, bool is_timed);

    ferry::device device;
    compute::kernel handle;
    detail::kernel_signature signature;
    detail::work_group_selector group_selector;
    const void* loaded_kernel = nullptr;  // See foreign_launch.
    std::mutex mutex;  // Makes setting the arguments of `handle` and enqueueing it atomic.
};

kernel::kernel(const ferry::device& device, std::string_view source, const std::string& name,
               const std::string& build_options) {
    detail::call_opencl(std::format("creating the kernel '{}'", name), [&] {
        const compute::program program =
            detail::build_program(device.state(), source, build_options);
        state_ = std::make_shared<state>(device, create_kernel(program, name));
    });
}

compute::event kernel::state::launch(const grid& range, std::span<const argument> arguments,
                                     bool is_timed) {
    if (range.items.empty()) {
        fail("grid::items is {}x{}, expected a positive width and height", range.items.width,
             range.items.height);
    }
    boost::container::small_vector<frame_use, 8> uses;
    for (const argument& kernel_argument : arguments) {
        if (kernel_argument.use.target != nullptr) {
            validate_frame_argument(kernel_argument);
            uses.push_back(kernel_argument.use);
        }
    }
    signature.validate_arguments(arguments);
    if (detail::foreign_queue* const queue =
            uses.empty() ? nullptr : detail::get_foreign_queue(*uses.front().target)) {
        launch_foreign(*queue, range, arguments, {uses.data(), uses.size()});
        return {};
    }

    return detail::call_opencl("launching a kernel", [&] {
        compute::command_queue& queue = device.queue();
        detail::access_scope scope{queue, std::span{uses.data(), uses.size()}};
        const std::scoped_lock lock{mutex};
        set_arguments(arguments);
        const cv::Size_<std::size_t> group = select_group_size(range);
        const std::array local_size{group.width, group.height};
        const std::array global_size{detail::round_up(range.items.width, group.width),
                                     detail::round_up(range.items.height, group.height)};
        compute::event event;
        const auto enqueue_kernel = [&](cl_command_queue target_queue,
                                        const compute::wait_list& events) {
            retry_on_out_of_memory(device.state(), [&] {
                detail::check_status(clEnqueueNDRangeKernel(
                    target_queue, handle.get(), 2, nullptr, global_size.data(), local_size.data(),
                    events.size(), events.get_event_ptr(),
                    scope.needs_event() || is_timed ? &event.get() : nullptr));
            });
        };
        if (is_timed) {
            const compute::event start = queue.enqueue_barrier(scope.get_wait_list());
            queue.flush();
            enqueue_kernel(device.state().get_service<profiling_queue>().queue,
                           compute::wait_list{start});
            scope.commit(enqueue_barrier_or_wait(queue, event));
        } else {
            enqueue_kernel(queue, scope.get_wait_list());
            scope.commit(event);
        }
        if (device.state().options.timeline) {
            std::size_t bytes = 0;
            for (const frame_use& use : uses) {
                bytes += detail::get_pixel_data_bytes(*use.target);
            }
            record_timeline_entry(device.state(), activity::kernel, handle.name(), bytes, event);
        }
        return event;
    });
}

void kernel::launch(const grid& range, std::span<const argument> arguments) const {
    state_->launch(range, arguments, false);
}

compute::event detail::kernel_internals::launch_timed(const kernel& target, const grid& range,
                                                      std::span<const argument> arguments) {
    return target.state_->launch(range, arguments, true);
}

std::optional<double> detail::get_elapsed_seconds(const compute::event& event) {
    std::array<cl_ulong, 2> nanoseconds{};
    const auto query_time = [&](cl_profiling_info name, cl_ulong& value) {
        return clGetEventProfilingInfo(event.get(), name, sizeof value, &value, nullptr) ==
               CL_SUCCESS;
    };
    if (!query_time(CL_PROFILING_COMMAND_START, nanoseconds[0]) ||
        !query_time(CL_PROFILING_COMMAND_END, nanoseconds[1])) {
        return std::nullopt;
    }
    return 1e-9 * static_cast<double>(nanoseconds[1] - nanoseconds[0]);
}

}  // namespace ferry
