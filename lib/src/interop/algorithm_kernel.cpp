#include <mutex>

#include <boost/compute/detail/lru_cache.hpp>

#include <ferry/detail/algorithm_kernel.hpp>

#include "runtime/device_state.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

struct built_kernel {
    compute::kernel handle;
    std::size_t group_size;
};

/// The kernels of a device by their macros. A lambda's constants are part of those, so the
/// number of entries needs a limit.
struct kernel_cache {
    explicit kernel_cache(device_state& /*device*/) {}

    std::mutex mutex;  ///< Also makes setting a kernel's arguments and enqueueing it atomic.
    compute::detail::lru_cache<std::string, built_kernel> kernels{64};
};

std::string get_parameter_name(std::size_t index) {
    return "ferry_" + std::to_string(index);
}

}  // namespace

void add_locate_function(compute::detail::meta_kernel& code) {
    code.add_function("ferry_locate", R"(
        ulong ferry_locate(ulong8 layout, uint pixel_bytes, bool is_padded, uint index) {
            const uint pixel = (uint)layout.s1 + index;
            const ulong padding_bytes = is_padded ? (pixel * layout.s2 >> layout.s3) * layout.s4 : 0;
            return layout.s0 + (ulong)pixel * pixel_bytes + padding_bytes;
        })");
}

algorithm_kernel::algorithm_kernel(ferry::device device, const std::string& name, cl_uint count,
                                   cl_uint part_size)
    : meta_kernel{name}, device_{std::move(device)}, count_{count}, part_size_{part_size} {}

std::string algorithm_kernel::add_parameter(const std::variant<cl_mem, compute::ulong8_>& value) {
    arguments_.push_back(value);
    return get_parameter_name(arguments_.size() - 1);
}

compute::kernel algorithm_kernel::build(std::string_view body) {
    for (std::size_t index = 0; index < arguments_.size(); ++index) {
        if (std::holds_alternative<cl_mem>(arguments_[index])) {
            add_arg<cl_uchar*>(compute::memory_object::global_memory, get_parameter_name(index));
        } else {
            add_arg<compute::ulong8_>(get_parameter_name(index));
        }
    }
    add_locate_function(*this);
    *this << "\nconst uint first_ = get_group_id(0) * sizes_.y;\n"
             "const uint length_ = sizes_.x - first_ < sizes_.y ? sizes_.x - first_ : sizes_.y;\n"
          << (is_cpu_only(device_.info().id)
                  ? "const uint item_ = 0, item_count_ = 1;\n"
                  : "const uint item_ = get_local_id(0), item_count_ = get_local_size(0);\n")
          << std::string{body};
    return compile(device_.context(), "-w");
}

void algorithm_kernel::launch(compute::command_queue& queue, std::string_view body,
                              int max_group_size, const compute::wait_list& events) {
    // The parameters that Boost's own iterators and closures have added precede this one.
    const std::size_t sizes_index = add_arg<compute::uint2_>("sizes_");
    const auto build_kernel = [&] {
        const compute::kernel handle = build(body);
        const cv::Size group{is_cpu_only(device_.info().id) ? 1 : max_group_size, 1};
        return built_kernel{handle,
                            static_cast<std::size_t>(
                                clamp_work_group_size(group, handle, device_.info().id).width)};
    };
    const auto enqueue_kernel = [&](built_kernel& built) {
        built.handle.set_arg(sizes_index, compute::uint2_{count_, part_size_});
        for (std::size_t index = sizes_index; const auto& parameter : arguments_) {
            std::visit([&](const auto& value) { built.handle.set_arg(++index, value); }, parameter);
        }
        const std::size_t global_size = divide_up(count_, part_size_) * built.group_size;
        check_status(clEnqueueNDRangeKernel(queue, built.handle, 1, nullptr, &global_size,
                                            &built.group_size, events.size(),
                                            events.get_event_ptr(), nullptr));
    };
    if (sizes_index > 0) {  // Only compile() can set Boost's arguments.
        built_kernel built = build_kernel();
        enqueue_kernel(built);
        return;
    }
    const std::string key = source();
    auto& cache = device_.state().get_service<kernel_cache>();
    std::unique_lock lock{cache.mutex};
    boost::optional<built_kernel> built = cache.kernels.get(key);
    if (!built) {
        lock.unlock();
        built = build_kernel();
        lock.lock();
        cache.kernels.insert(key, *built);
    }
    enqueue_kernel(*built);
}

}  // namespace ferry::detail
