#include "interop/cuda/cuda_queue.hpp"

#include <algorithm>

#include <boost/container/static_vector.hpp>

#include "interop/cuda/cuda_storage.hpp"
#include "interop/cuda/ptx.hpp"
#include "interop/cuda/retention.hpp"
#include "memory/format_traits.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

/// Kernels test the alignment of offsets, so a buffer starts at a multiple of the widest access.
constexpr std::size_t buffer_alignment = 16;

/// Returns the offset of the byte after the last pixel. Overflow is harmless, since
/// frame_internals::make_frame() validates the placements.
std::size_t get_end_offset(const format& pixel_format, cv::Size size,
                           std::span<const plane_placement> planes) {
    std::size_t end = 0;
    for (int plane = 0; const auto& [offset, pitch] : planes) {
        const std::size_t row_bytes = get_row_bytes(pixel_format, size, plane);
        const std::size_t row_count = pixel_format.plane_size(plane++, size).height;
        end = std::max(end, offset + (row_count - 1) * std::max(pitch, row_bytes) + row_bytes);
    }
    return end;
}

void require_writable(const frame& target) {
    if (target.kernel_access() == access::read) {
        fail("cannot write to {}, which wraps a pointer to const", describe_frame(target));
    }
}

/// Host and device memory share one address space.
cuda_address get_address(const cuda_copy_side& side) {
    return side.host != nullptr ? reinterpret_cast<cuda_address>(side.host) : side.address;
}

cuda_copy_side get_host_side(const cv::Mat& image, const frame& shape, int plane) {
    const cv::Mat rows = shape.format().get_plane(image, plane, shape.size());
    return {.type = cuda_memory_type::host, .host = rows.data, .pitch = rows.step[0]};
}

}  // namespace

cuda_copy_side get_copy_side(const frame& image, int plane) {
    return {.address = frame_internals::get_storage(image).address + image.offset(plane),
            .pitch = image.pitch(plane)};
}

cuda_queue::cuda_queue(const ferry::device& device, CUstream_st* stream)
    : device_{device},
      cuda_{device.state().get_service<cuda_device>()},
      handle_{stream},
      context_{cuda_.get_context(stream)} {}

CUstream_st* cuda_queue::get_stream() const noexcept {
    constexpr std::uintptr_t legacy_stream = 1;
    constexpr std::uintptr_t per_thread_stream = 2;
    const auto number = reinterpret_cast<std::uintptr_t>(handle_);
    const bool is_of_another_thread =
        number == per_thread_stream && thread_ != std::this_thread::get_id();
    return number == legacy_stream || is_of_another_thread ? nullptr : handle_;
}

std::size_t cuda_queue::get_remaining_bytes(cuda_address address) const {
    auto type = cuda_memory_type::unknown;
    int ordinal = 0;
    cuda_address start = 0;
    std::size_t byte_count = 0;
    // CU_POINTER_ATTRIBUTE_MEMORY_TYPE, _DEVICE_ORDINAL, _RANGE_START_ADDR and _RANGE_SIZE.
    constexpr std::array attributes{2, 9, 11, 12};
    std::array<void*, attributes.size()> values{&type, &ordinal, &start, &byte_count};
    get_cuda_driver().get_pointer_attributes(attributes.size(), attributes.data(), values.data(),
                                             address);
    if (type != cuda_memory_type::device) {
        fail("pointer {:#x} is not CUDA device memory", address);
    }
    if (ordinal != cuda_.get_ordinal()) {
        fail("pointer {:#x} is memory of CUDA's device {}, expected device {}", address, ordinal,
             cuda_.get_ordinal());
    }
    return start + byte_count - address;
}

frame cuda_queue::wrap(cuda_address address, access kernel_access, const format& pixel_format,
                       cv::Size size, std::span<const plane_placement> planes) {
    if (const std::size_t sample_bytes = CV_ELEM_SIZE1(pixel_format.depth);
        address % sample_bytes != 0) {
        fail("pointer {:#x} is misaligned, expected a multiple of {} for {}", address, sample_bytes,
             pixel_format.name());
    }
    const std::size_t remaining_bytes = get_remaining_bytes(address);
    const std::size_t end = get_end_offset(pixel_format, size, planes);
    if (end > remaining_bytes) {
        fail("a {}x{} {} image at pointer {:#x} spans {} bytes, but its allocation ends after {}",
             size.width, size.height, pixel_format.name(), address, end, remaining_bytes);
    }
    // Kernels are faster if they may read a word past the image. A reserved range may have unmapped
    // pages, so that word must also lie in the image's last page.
    constexpr std::size_t page_bytes = 4096;
    const std::size_t readable_bytes =
        std::min(remaining_bytes, round_up(address + end, page_bytes) - address);
    const std::size_t misalignment = address % buffer_alignment;
    boost::container::static_vector<plane_placement, 4> shifted_planes;
    for (const auto& [offset, pitch] : planes) {
        shifted_planes.push_back({offset + misalignment, pitch});
    }
    return frame_internals::make_frame(
        std::make_shared<storage>(device_, shared_from_this(), address - misalignment,
                                  misalignment + readable_bytes, kernel_access),
        pixel_format, size, {shifted_planes.data(), shifted_planes.size()});
}

frame cuda_queue::allocate_frame(const format& pixel_format, cv::Size size) {
    pixel_format.require_size(size);
    const stacked_layout stacked =
        compute_stacked_layout(device_, pixel_format, get_padded_size(pixel_format, size), 1);
    const std::size_t byte_count = round_up(stacked.bytes + buffer_alignment, buffer_alignment);
    const cuda_context_scope scope{context_};
    return frame_internals::make_frame(
        std::make_shared<cuda_storage>(device_, shared_from_this(), byte_count), pixel_format, size,
        stacked.planes);
}

frame cuda_queue::upload_table(const cv::Mat& table) {
    const cuda_context_scope scope{context_};
    return frame_internals::make_frame(
        std::make_shared<cuda_storage>(device_, shared_from_this(), table),
        format::of(table.type()), table.size(), std::array{plane_placement{}});
}

void cuda_queue::retain_for_replay(const frame& image) {
    storage& memory = frame_internals::get_storage(image);
    if (memory.origin != foreign_origin::allocated) {
        return;
    }
    const cuda_context_scope scope{context_};
    if (auto* const graph = get_capturing_graph(get_stream())) {
        static_cast<cuda_storage&>(memory).retain_in_graph(graph);
    }
}

void cuda_queue::enqueue_wait(const cuda_queue& other) {
    if (other.get_stream() == get_stream() && other.context_ == context_) {
        return;
    }
    const cuda_driver& driver = get_cuda_driver();
    const cuda_context_scope other_scope{other.context_};
    const auto destroy_event = [&](cuda_handle old) { driver.destroy_event.call_unchecked(old); };
    const std::unique_ptr<void, decltype(destroy_event)> event{create_cuda_event(), destroy_event};
    driver.record_event(event.get(), other.get_stream());
    const cuda_context_scope scope{context_};
    driver.wait_for_event(get_stream(), event.get(), 0);
}

void cuda_queue::enqueue_write(const frame& target, std::span<const std::byte> bytes) {
    const cuda_context_scope scope{context_};
    if (auto* const graph =
            get_capturing_graph(get_stream())) {  // Each replay reads the host's bytes.
        const auto copy = std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end());
        attach_to_graph(graph, copy);
        bytes = *copy;
    }
    // Up to this size, the driver copies pageable memory without waiting for the stream.
    constexpr std::size_t max_chunk_bytes = 65536;
    for (std::size_t offset = 0; offset < bytes.size(); offset += max_chunk_bytes) {
        get_cuda_driver().write_async(get_copy_side(target, 0).address + offset, &bytes[offset],
                                      std::min(max_chunk_bytes, bytes.size() - offset),
                                      get_stream());
    }
}

void cuda_queue::enqueue_clear(const frame& target, std::size_t byte_count) {
    const cuda_context_scope scope{context_};
    get_cuda_driver().fill_async(get_copy_side(target, 0).address, 0, byte_count, get_stream());
}

void cuda_queue::copy_planes(const frame& shape, const auto& get_source, const auto& get_target) {
    const cuda_context_scope scope{context_};
    const format& pixel_format = shape.format();
    for (int plane = 0; plane < pixel_format.get_plane_count(); ++plane) {
        const cuda_copy copy{
            get_source(plane), get_target(plane), get_row_bytes(pixel_format, shape.size(), plane),
            static_cast<std::size_t>(pixel_format.plane_size(plane, shape.size()).height)};
        if (copy.source.pitch == copy.row_bytes && copy.target.pitch == copy.row_bytes) {
            get_cuda_driver().copy_linear_async(get_address(copy.target), get_address(copy.source),
                                                copy.row_bytes * copy.row_count, get_stream());
        } else {
            get_cuda_driver().copy_async(&copy, get_stream());
        }
    }
}

void cuda_queue::enqueue_copy(const frame& source, const frame& target) {
    require_same_stream(source);
    require_same_stream(target);
    require_writable(target);
    copy_planes(
        source, [&](int plane) { return get_copy_side(source, plane); },
        [&](int plane) { return get_copy_side(target, plane); });
}

void cuda_queue::upload(const cv::Mat& image, const frame& target) {
    require_writable(target);
    copy_planes(
        target, [&](int plane) { return get_host_side(image, target, plane); },
        [&](int plane) { return get_copy_side(target, plane); });
    finish();
}

void cuda_queue::download(const frame& source, const cv::Mat& image) {
    copy_planes(
        source, [&](int plane) { return get_copy_side(source, plane); },
        [&](int plane) { return get_host_side(image, source, plane); });
    finish();
}

void cuda_queue::finish() {
    const cuda_context_scope scope{context_};
    get_cuda_driver().synchronize_stream(get_stream());
}

void cuda_queue::require_same_stream(const frame& image) const {
    const auto* other = static_cast<const cuda_queue*>(get_foreign_queue(image));
    if (other == nullptr || other->get_stream() != get_stream() || other->context_ != context_) {
        fail("{} is {}, expected all frames of one call on the same cuda_stream",
             describe_frame(image), other == nullptr ? "in OpenCL memory" : "on another stream");
    }
}

void cuda_queue::enqueue_kernel(const foreign_launch& launch) {
    constexpr int max_group_row_count = 65535;
    if (launch.group_count.height > max_group_row_count) {
        fail("the image needs {} rows of work-groups, but a CUDA launch has at most {}",
             launch.group_count.height, max_group_row_count);
    }
    for (const frame_use& use : launch.uses) {
        if (frame_internals::get_storage(*use.target).origin != foreign_origin::table) {
            require_same_stream(*use.target);
        }
    }
    const cuda_context_scope scope{context_};
    if (launch.loaded_kernel == nullptr) {
        launch.loaded_kernel =
            call_opencl("reading a kernel's PTX", [&] { return &load_cuda_kernel(launch.kernel); });
    }
    auto [handle, waits_for_predecessor] = *static_cast<const cuda_kernel*>(launch.loaded_kernel);
    static constexpr cuda_overlap_attribute overlap;
    const cuda_launch_config config{
        .group_count = {launch.group_count.width, launch.group_count.height, 1},
        .group_size = {launch.group_size.width, launch.group_size.height, 1},
        .stream = get_stream(),
        .attributes = &overlap,
        .attribute_count = waits_for_predecessor ? 1U : 0U};
    get_cuda_driver().launch_kernel(&config, handle, launch.parameters.data(), nullptr);
    for (const frame_use& use : launch.uses) {
        storage& memory = frame_internals::get_storage(*use.target);
        if (memory.origin != foreign_origin::table) {
            continue;
        }
        if (auto* const graph = get_capturing_graph(get_stream())) {
            static_cast<cuda_storage&>(memory).retain_in_graph(graph);
        } else {
            static_cast<cuda_storage&>(memory).record_use(context_, get_stream());
        }
    }
}

}  // namespace ferry::detail
