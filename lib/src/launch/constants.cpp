#include <cstring>

#include <ferry/constants.hpp>

#include "memory/async_write_buffer.hpp"
#include "memory/out_of_memory.hpp"
#include "memory/storage.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {
namespace detail {
namespace {

/// Allocates a buffer of the exact size. The pool would round it up, and the entire buffer counts
/// against the device's constant memory limit.
frame make_constant_frame(const ferry::device& device, std::size_t element_count,
                          std::size_t element_bytes) {
    const std::size_t max_bytes =
        std::min<std::size_t>(device.info().id.get_info<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>(),
                              std::numeric_limits<int>::max());
    if (element_count == 0) {
        fail("values is empty, but constants need at least one matrix");
    }
    if (element_count > max_bytes / element_bytes) {
        fail("{} matrices of {} bytes exceed the {} bytes of constant memory on device '{}'",
             element_count, element_bytes, max_bytes, device.name());
    }
    const std::size_t bytes = element_count * element_bytes;
    const compute::buffer buffer{device.context(), bytes, CL_MEM_READ_ONLY};
    const plane_placement packed;
    return frame_internals::make_frame(
        std::make_shared<storage>(device, tracked_buffer{buffer}, access::read), format::mono8,
        {static_cast<int>(bytes), 1}, {&packed, 1});
}

}  // namespace

struct constant_buffer::state {
    state(const ferry::device& device, std::size_t element_count, std::size_t element_size)
        : memory{make_constant_frame(device, element_count, element_size)},
          write_buffer{device.state().get_service<async_write_buffer>()},
          element_bytes{element_size},
          host_copy(element_count * element_size) {}

    [[nodiscard]] std::size_t size() const { return host_copy.size() / element_bytes; }

    /// Returns the offset of element `first_index`. Throws unless `bytes` from there are in range.
    [[nodiscard]] std::size_t get_byte_offset(std::size_t first_index, std::size_t bytes) const {
        if (first_index > size() || bytes > host_copy.size() - first_index * element_bytes) {
            fail("the range of {} matrices from index {} exceeds the end of {} constants",
                 bytes / element_bytes, first_index, size());
        }
        return first_index * element_bytes;
    }

    frame memory;
    async_write_buffer& write_buffer;
    std::size_t element_bytes;
    /// Makes concurrent updates reach `memory` and `host_copy` in the same order.
    std::mutex update_mutex;
    /// Guards `host_copy`. It is never held while an `access_scope` is opened, since a submit()
    /// callback may read `host_copy` inside one.
    std::mutex mutex;
    std::vector<std::byte> host_copy;
};

constant_buffer::constant_buffer(const ferry::device& device, std::size_t element_count,
                                 std::size_t element_bytes)
    : state_{call_opencl_with_retry(device, "allocating constants", [&] {
          return std::make_shared<state>(device, element_count, element_bytes);
      })} {}

void constant_buffer::write_elements(std::size_t first_index, std::span<const std::byte> bytes) {
    const std::size_t offset = state_->get_byte_offset(first_index, bytes.size());
    if (bytes.empty()) {
        return;
    }
    const std::scoped_lock update_lock{state_->update_mutex};
    call_opencl("updating constants",
                [&] { state_->write_buffer.enqueue_write(state_->memory, offset, bytes); });
    const std::scoped_lock lock{state_->mutex};
    std::memcpy(&state_->host_copy[offset], bytes.data(), bytes.size());
}

void constant_buffer::read_element(std::size_t index, std::span<std::byte> bytes) const {
    const std::size_t offset = state_->get_byte_offset(index, bytes.size());
    const std::scoped_lock lock{state_->mutex};
    std::memcpy(bytes.data(), &state_->host_copy[offset], bytes.size());
}

std::size_t constant_buffer::size() const noexcept {
    return state_->size();
}

const frame& constant_buffer::get_frame() const noexcept {
    return state_->memory;
}

}  // namespace detail

namespace {

template <class Vector, class Matrix>
Vector to_row_major_vector(const Matrix& matrix) {
    Vector value;
    for (std::size_t index = 0; index < std::size(matrix.val); ++index) {
        value[index] = matrix.val[index];
    }
    return value;
}

}  // namespace

compute::float16_ as_float16(const cv::Matx44f& matrix) noexcept {
    return to_row_major_vector<compute::float16_>(matrix);
}

compute::double16_ as_double16(const ferry::device& device, const cv::Matx44d& matrix) {
    if (!device.info().doubles) {
        detail::fail("device '{}' does not support doubles (cl_khr_fp64); use as_float16()",
                     device.name());
    }
    return to_row_major_vector<compute::double16_>(matrix);
}

}  // namespace ferry
