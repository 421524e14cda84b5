#include <array>
#include <cstring>
#include <format>

#include <ferry/copy.hpp>

#include "copy/baselines.hpp"
#include "copy/copy_kernels.cl.hpp"

namespace ferry::apps {
namespace {

kernel make_copy_kernel(const buffer_rings& memory, std::string_view name_suffix) {
    return {memory.device, embedded::copy_kernels_cl, std::format("copy_{}", name_suffix),
            std::format("-D PIXEL_BYTES={}", memory.image.elemSize())};
}

/// Wraps both images in new buffers, copies one pixel per work-item, and maps the target buffer so
/// that the result is visible in `target`.
void copy_through_host_pointers(const buffer_rings& memory, const kernel& copy_pixels,
                                const cv::Mat& source, const cv::Mat& target) {
    const compute::buffer input{memory.device.context(), memory.byte_count,
                                CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, source.data};
    const compute::buffer output{memory.device.context(), memory.byte_count,
                                 CL_MEM_WRITE_ONLY | CL_MEM_USE_HOST_PTR, target.data};
    const auto pixel_count = static_cast<int>(source.total());
    copy_pixels({.items = {pixel_count, 1}}, input, output, pixel_count);
    compute::command_queue& queue = memory.device.queue();
    void* mapped = queue.enqueue_map_buffer(output, CL_MAP_READ, 0, memory.byte_count);
    queue.enqueue_unmap_buffer(output, mapped).wait();
}

void add_host_copies(transfer_benchmark& suite, const buffer_rings& memory) {
    const ring<cv::Mat> targets = memory.make_mat_ring();
    const auto add_row = [&](std::string_view name, const auto& copy_mat) {
        suite.add(transfer_type::host_to_host, name, memory.mats, targets, copy_mat);
    };
    add_row(row_name::memcpy, [&memory](const cv::Mat& source, cv::Mat& target) {
        std::memcpy(target.data, source.data, memory.byte_count);
    });
    add_row("ferry::copy", [](const cv::Mat& source, cv::Mat& target) { copy(source, target); });
    const kernel copy_pixels = make_copy_kernel(memory, "pixels");
    add_row(row_name::pixel_kernel, [&memory, copy_pixels](const cv::Mat& source, cv::Mat& target) {
        copy_through_host_pointers(memory, copy_pixels, source, target);
    });
}

void add_device_copies(transfer_benchmark& suite, const buffer_rings& memory) {
    const ring<compute::buffer> targets = memory.make_buffer_ring();
    const auto add_row = [&](std::string_view name, const auto& copy_buffer) {
        suite.add(transfer_type::device_to_device, name, memory.buffers, targets, copy_buffer);
    };
    add_row(row_name::copy_buffer, [&memory](const auto& source, const auto& target) {
        memory.device.queue().enqueue_copy_buffer(source, target, 0, 0, memory.byte_count);
    });
    constexpr std::array<std::pair<std::string_view, std::size_t>, 4> element_types{
        {{"uchar", 1}, {"float", 4}, {"float4", 16}, {"float16", 64}}};
    for (const auto& [type, element_bytes] : element_types) {
        const kernel copy_elements = make_copy_kernel(memory, type);
        const auto count =
            static_cast<int>((memory.byte_count + element_bytes - 1) / element_bytes);
        for (const std::size_t group_size : {16, 64, 256}) {
            if (group_size <= memory.device.info().id.max_work_group_size()) {
                const grid range{.items = {count, 1}, .group = {static_cast<int>(group_size), 1}};
                add_row(
                    std::format("kernel, {} B ({}), groups of {}", element_bytes, type, group_size),
                    [=](const auto& source, const auto& target) {
                        copy_elements(range, source, target, count);
                    });
            }
        }
    }
}

}  // namespace

void add_memcpy_comparison(transfer_benchmark& suite, const buffer_rings& memory) {
    add_host_copies(suite, memory);
    add_device_copies(suite, memory);
}

}  // namespace ferry::apps
