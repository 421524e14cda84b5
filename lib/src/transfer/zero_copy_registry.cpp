#include "transfer/zero_copy_registry.hpp"

#include <algorithm>
#include <tuple>

#include "memory/host_pool.hpp"
#include "memory/mat_utilities.hpp"
#include "memory/out_of_memory.hpp"
#include "memory/storage.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

constexpr std::size_t cache_line_bytes = 64;

/// Returns true if the host and the device see each other's writes to a `CL_MEM_USE_HOST_PTR`
/// buffer without mapping it. OpenCL has no query for this, and unified memory does not imply it.
bool probe_zero_copy(device_state& device, bool is_aligned) {
    const host_block block{page_bytes};
    std::byte* const host_data = block.data() + (is_aligned ? 0 : 1);
    const std::size_t byte_count = is_aligned ? page_bytes : page_bytes - 2;
    std::fill_n(host_data, byte_count, std::byte{0});

    compute::command_queue queue = device.make_queue();
    const compute::buffer buffer{device.context, byte_count,
                                 CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, host_data};
    // A driver that keeps its own copy of the buffer has made it once this command completes.
    wait_for(queue.enqueue_copy_buffer(buffer, buffer, 0, 1, 1));
    host_data[0] = std::byte{1};
    wait_for(queue.enqueue_copy_buffer(buffer, buffer, 0, 1, 1));
    return host_data[1] == std::byte{1};
}

void CL_CALLBACK delete_mat_reference(cl_mem /*buffer*/, void* mat_reference) {
    delete static_cast<cv::Mat*>(mat_reference);
}

bool is_page_aligned(const cv::Mat& image) {
    return reinterpret_cast<std::uintptr_t>(image.data) % page_bytes == 0;
}

}  // namespace

frame wrap_host_memory(const ferry::device& device, const cv::Mat& image,
                       const format& pixel_format, access kernel_access) {
    const std::size_t byte_count =
        device.state().get_service<zero_copy_registry>().get_buffer_size(image);
    compute::buffer buffer = retry_on_out_of_memory(device.state(), [&] {
        return compute::buffer{device.context(), byte_count,
                               get_memory_flags(kernel_access) | CL_MEM_USE_HOST_PTR, image.data};
    });
    // The driver may access the memory until it destroys the buffer.
    auto mat_reference = std::make_unique<cv::Mat>(image);
    buffer.set_destructor_callback(delete_mat_reference, mat_reference.get());
    std::ignore = mat_reference.release();

    const cv::Size size = pixel_format.image_size(image.size());
    std::vector<plane_placement> planes;
    for (int plane = 0; plane < pixel_format.get_plane_count(); ++plane) {
        const cv::Mat host_plane = pixel_format.get_plane(image, plane, size);
        planes.push_back(
            {static_cast<std::size_t>(host_plane.data - image.data), host_plane.step[0]});
    }
    return frame_internals::make_frame(
        std::make_shared<storage>(device, tracked_buffer{buffer}, kernel_access), pixel_format,
        size, planes);
}

std::size_t zero_copy_registry::get_buffer_size(const cv::Mat& image) const {
    const bool is_pool_allocation = is_page_aligned(image) && image.u != nullptr &&
                                    !image.isSubmatrix() &&
                                    device_.get_service<host_pool>().contains(image.data);
    return round_up(get_span_bytes(image), is_pool_allocation ? cache_line_bytes : 1);
}

std::shared_ptr<void> zero_copy_registry::try_reserve(const cv::Mat& image) {
    const std::size_t byte_count = get_buffer_size(image);
    const auto address = reinterpret_cast<std::uintptr_t>(image.data);
    if (!device_.info.unified_memory || byte_count > device_.max_buffer_bytes ||
        address % image.elemSize1() != 0) {
        return nullptr;
    }
    const address_range range{address, address + byte_count};
    const bool is_aligned = is_page_aligned(image) && byte_count % cache_line_bytes == 0;

    std::unique_lock lock{mutex_};
    std::optional<bool>& supports_zero_copy =
        is_aligned ? supports_aligned_zero_copy_ : supports_unaligned_zero_copy_;
    if (!supports_zero_copy.has_value()) {
        supports_zero_copy =
            retry_on_out_of_memory(device_, [&] { return probe_zero_copy(device_, is_aligned); });
    }
    const bool has_overlap = std::ranges::any_of(reserved_ranges_, [&](const auto& reserved) {
        return reserved.begin < range.end && range.begin < reserved.end;
    });
    if (!*supports_zero_copy || has_overlap) {
        return nullptr;
    }
    const auto entry = reserved_ranges_.insert(reserved_ranges_.end(), range);
    lock.unlock();
    return {image.data, [this, entry](void*) {
                const std::scoped_lock deleter_lock{mutex_};
                reserved_ranges_.erase(entry);
            }};
}

}  // namespace ferry::detail
