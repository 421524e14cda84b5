#include "copy/buffer_rings.hpp"

#include <algorithm>
#include <format>
#include <fstream>

#include <ferry/error.hpp>
#include <ferry/host_memory.hpp>
#include <ferry/mapping.hpp>
#include <ferry/submit.hpp>

#include "common/size.hpp"

namespace ferry::apps {
namespace {

constexpr std::size_t mib = std::size_t{1} << 20U;

/// Returns 0 if the size is unknown. sysconf() would add up the caches of all chiplets, although a
/// core can use only one.
std::size_t get_last_level_cache_bytes() {
    std::size_t kib = 0;
    std::ifstream{"/sys/devices/system/cpu/cpu0/cache/index3/size"} >> kib;
    return kib * 1024;
}

/// Sizes a ring at about three times the last-level cache; each call accesses two rings. Small
/// transfers are bound by latency, so they need few slots.
std::size_t get_slot_count(const compute::device& device, std::size_t image_bytes) {
    if (image_bytes < mib / 4) {
        return 8;
    }
    const std::size_t cache_bytes = get_last_level_cache_bytes();
    const std::size_t ring_bytes = std::min<std::size_t>(
        cache_bytes == 0 ? 256 * mib : std::clamp(3 * cache_bytes, 96 * mib, 384 * mib),
        device.global_memory_size() / 16);
    return std::max<std::size_t>((ring_bytes + (image_bytes / 2)) / image_bytes, 1);
}

/// The accessor uses plain OpenCL calls, so that no route of ferry verifies itself.
ring<frame> make_frame_ring(const buffer_rings& memory) {
    compute::command_queue& queue = memory.device.queue();
    return memory.make_ring<frame>(
        [&] { return frame{memory.device, format::of(memory.image.type()), memory.image.size()}; },
        [&](const cv::Mat& pixels, const frame& target) {
            submit(queue, {writes(target)}, [&] {
                queue.enqueue_write_buffer(target.buffer(), target.offset(), memory.byte_count,
                                           pixels.data);
            }).wait();
        },
        [&](const frame& source, const cv::Mat& pixels) {
            submit(queue, {reads(source)}, [&] {
                queue.enqueue_read_buffer(source.buffer(), source.offset(), memory.byte_count,
                                          pixels.data);
            }).wait();
        });
}

}  // namespace

buffer_rings::buffer_rings(const ferry::device& target_device, const cv::Mat& pixels)
    : device{target_device},
      image{pixels},
      row_bytes{pixels.elemSize() * static_cast<std::size_t>(pixels.cols)},
      byte_count{pixels.elemSize() * pixels.total()},
      slot_count{get_slot_count(target_device.info().id, byte_count)} {
    if (const auto max_bytes = device.info().id.max_memory_alloc_size(); byte_count > max_bytes) {
        throw error{std::format("{} is too large for {}: {} bytes, expected at most {}",
                                format_size(image.size()), device.name(), byte_count, max_bytes)};
    }
    regions = make_mat_ring([&] {
        const cv::Point margin{5, 1};
        return cv::Mat(image.size() + cv::Size{margin * 2}, image.type())({margin, image.size()});
    });
    host_mats = make_mat_ring([&] { return host_mat(device, image.size(), image.type()); });
    frames = make_frame_ring(*this);
    mapped_frames = {[this](std::size_t slot, const cv::Mat& source) {
                         source.copyTo(mapping{frames[slot], access::write}.mat());
                     },
                     [this](std::size_t slot, const cv::Mat& target) {
                         mapping{frames[slot], access::read}.mat().copyTo(target);
                     }};
    mats = make_mat_ring();
    buffers = make_buffer_ring();
}

ring<cv::Mat> buffer_rings::make_mat_ring(const std::function<cv::Mat()>& allocate) const {
    const auto copy_mat = [](const cv::Mat& source, const cv::Mat& target) {
        source.copyTo(target);
    };
    return make_ring<cv::Mat>(
        [&] { return allocate ? allocate() : cv::Mat(image.size(), image.type()); }, copy_mat,
        copy_mat);
}

ring<compute::buffer> buffer_rings::make_buffer_ring() const {
    return make_ring<compute::buffer>(
        [this] {
            const cl_float16 padding{};
            compute::buffer buffer{device.context(), byte_count + sizeof padding};
            device.queue().enqueue_write_buffer(buffer, byte_count, sizeof padding, &padding);
            return buffer;
        },
        [this](const cv::Mat& pixels, const compute::buffer& target) {
            device.queue().enqueue_write_buffer(target, 0, byte_count, pixels.data);
        },
        [this](const compute::buffer& source, const cv::Mat& pixels) {
            device.queue().enqueue_read_buffer(source, 0, byte_count, pixels.data);
        });
}

}  // namespace ferry::apps
