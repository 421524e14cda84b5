#include "transfer/aligned_copy_kernel.hpp"

#include <ferry/detail/work_group.hpp>

#include "memory/storage.hpp"
#include "runtime/lane_count.hpp"
#include "runtime/opencl.hpp"
#include "runtime/program_cache.hpp"
#include "transfer/aligned_copy_kernel.cl.hpp"

namespace ferry::detail {
namespace {

constexpr std::size_t vector_bytes = sizeof(cl_uint4);

/// Returns the `CL_MEM_USE_HOST_PTR` address of the buffer of `image`, or 0 if it has none.
std::uintptr_t get_host_address(const frame& image) {
    return reinterpret_cast<std::uintptr_t>(frame_internals::get_buffer(image).get_host_ptr());
}

}  // namespace

bool aligned_copy_kernel::can_copy(const frame& source, const frame& target,
                                   const copy_region& region) {
    if (is_cpu_lane_count(get_lane_count(source.device().state())) || !region.is_continuous() ||
        source.kernel_access() == access::write || target.kernel_access() == access::read) {
        return false;
    }
    const std::size_t address_bits = get_host_address(source) | get_host_address(target) |
                                     region.source.offset | region.target.offset |
                                     region.get_byte_count();
    return address_bits % vector_bytes == 0;
}

aligned_copy_kernel::aligned_copy_kernel(device_state& device)
    : queue_{device.queue},
      kernel_{build_program(device, embedded::aligned_copy_kernel_cl, {}), "copy_aligned"},
      work_group_size_(clamp_work_group_size({256, 1}, kernel_, device.info.id).width) {}

compute::event aligned_copy_kernel::enqueue_copy(const compute::buffer& source,
                                                 const compute::buffer& target,
                                                 const copy_region& region,
                                                 const compute::wait_list& wait_list) {
    const cl_ulong vector_count = region.get_byte_count() / vector_bytes;
    const std::scoped_lock lock{mutex_};
    kernel_.set_args(source, cl_ulong{region.source.offset / vector_bytes}, target,
                     cl_ulong{region.target.offset / vector_bytes}, vector_count);
    return queue_.enqueue_1d_range_kernel(kernel_, 0, round_up(vector_count, work_group_size_),
                                          work_group_size_, wait_list);
}

}  // namespace ferry::detail
