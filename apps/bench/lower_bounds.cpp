#include "bench/lower_bounds.hpp"

#include <algorithm>
#include <format>

#include <opencv2/core.hpp>

#include <ferry/host_memory.hpp>

namespace ferry::apps::bench {
namespace {

constexpr auto lower_bound_source = R"(
kernel void do_nothing(void) {}

kernel void copy_words(global const WORD* source, global WORD* target, uint offset,
                       uint read_count, uint write_count) {
    const uint first = get_global_id(0) * WORDS_PER_ITEM, last = first + WORDS_PER_ITEM;
    source += offset;
    target += offset;
    WORD bits = 0;
    uint i = first;
    for (; i < min(last, min(read_count, write_count)); ++i) target[i] = source[i];
    for (; i < min(last, read_count); ++i) bits |= source[i];
    for (; i < min(last, write_count); ++i) target[i] = bits;
    // This is never true, but it keeps the compiler from removing the reads.
    if (all(bits == ~0u)) target[0] = bits;
})";

struct copy_schedule {
    std::size_t word_bytes;
    std::size_t words_per_item;
    std::size_t group_size;
};

/// Returns the schedule with which `device` reaches its highest bandwidth.
copy_schedule get_copy_schedule(const ferry::device& device) {
    return device.info().kind == device_kind::cpu ? copy_schedule{64, 1024, 1}
                                                  : copy_schedule{16, 1, 256};
}

std::size_t divide_up(std::size_t dividend, std::size_t divisor) {
    return (dividend + divisor - 1) / divisor;
}

/// The queue, the device buffer and the ring of pinned host buffers of one transfer direction.
struct transfer_channel {
    transfer_channel(const ferry::device& device, std::size_t byte_count, std::size_t ring_length)
        : queue{device.context(), device.info().id},
          buffer{device.context(), std::max<std::size_t>(byte_count, 1)} {
        while (ring.size() < ring_length) {
            ring.push_back(host_mat(device, {static_cast<int>(buffer.size()), 1}, CV_8U).setTo(1));
        }
        queue.enqueue_write_buffer(buffer, 0, buffer.size(), advance_ring());
    }

    [[nodiscard]] void* advance_ring() { return ring[transfer_count++ % ring.size()].data; }

    compute::command_queue queue;
    compute::buffer buffer;
    std::vector<cv::Mat> ring;
    std::size_t transfer_count = 0;
};

}  // namespace

compute::kernel lower_bound_benchmarks::create_kernel(const char* name) {
    if (program_.get() == nullptr) {
        const copy_schedule schedule = get_copy_schedule(device_);
        program_ = compute::program::build_with_source(
            lower_bound_source, device_.context(),
            std::format("-DWORD=uint{} -DWORDS_PER_ITEM={}", schedule.word_bytes / 4,
                        schedule.words_per_item));
    }
    return program_.create_kernel(name);
}

void lower_bound_benchmarks::reserve_buffers(std::size_t byte_count) {
    if (source_.get() != nullptr && source_.size() >= byte_count) {
        return;
    }
    for (compute::buffer* buffer : {&source_, &target_}) {
        const cl_uint pattern = 0x01020304;
        *buffer = compute::buffer{device_.context(), byte_count};
        device_.queue().enqueue_fill_buffer(*buffer, &pattern, sizeof pattern, 0, byte_count);
    }
    device_.finish();
}

implementation lower_bound_benchmarks::make_empty_launch() {
    const auto run = [this, kernel = create_kernel("do_nothing")] {
        const std::size_t size = 1;
        clEnqueueNDRangeKernel(device_.queue(), kernel, 1, nullptr, &size, &size, 0, nullptr,
                               nullptr);
    };
    return {launch_name, run, [this] { device_.finish(); }};
}

implementation lower_bound_benchmarks::make_kernel_copy(const byte_counts& bytes,
                                                        bool is_blocking) {
    const auto [word_bytes, words_per_item, group_size] = get_copy_schedule(device_);
    const std::size_t read_count = divide_up(bytes.read, word_bytes);
    const std::size_t write_count = divide_up(bytes.written, word_bytes);
    const std::size_t stride = divide_up(std::max(read_count, write_count), 256) * 256;
    const std::size_t global_size = divide_up(stride, words_per_item * group_size) * group_size;
    reserve_buffers(stride * word_bytes * bytes.ring_length);
    compute::kernel kernel = create_kernel("copy_words");
    kernel.set_args(source_, target_, cl_uint{}, static_cast<cl_uint>(read_count),
                    static_cast<cl_uint>(write_count));
    // `buffers` keeps the kernel's arguments alive if reserve_buffers() replaces the members.
    const auto run = [=, this, buffers = std::pair{source_, target_}, run_count = std::size_t{},
                      result = cl_int{}]() mutable {
        kernel.set_arg(2, static_cast<cl_uint>(run_count++ % bytes.ring_length * stride));
        // Boost.Compute's wrappers would request an event, which costs time.
        cl_int status = clEnqueueNDRangeKernel(device_.queue(), kernel, 1, nullptr, &global_size,
                                               &group_size, 0, nullptr, nullptr);
        if (is_blocking && status == CL_SUCCESS) {
            status = clEnqueueReadBuffer(device_.queue(), buffers.second.get(), CL_TRUE, 0,
                                         sizeof result, &result, 0, nullptr, nullptr);
        }
        if (status != CL_SUCCESS) {
            throw compute::opencl_error{status};
        }
    };
    return {floor_name, run, [this] { device_.finish(); }};
}

implementation lower_bound_benchmarks::make_driver_copy(const byte_counts& bytes) {
    const std::size_t copy_bytes = (bytes.read + bytes.written) / 2;
    const std::size_t stride = divide_up(copy_bytes, 4096) * 4096;
    reserve_buffers(stride * bytes.ring_length);
    const auto run = [=, this, run_count = std::size_t{}]() mutable {
        const std::size_t offset = run_count++ % bytes.ring_length * stride;
        device_.queue().enqueue_copy_buffer(source_, target_, offset, offset, copy_bytes);
    };
    return {floor_name, run, [this] { device_.finish(); }};
}

implementation lower_bound_benchmarks::make_pinned_transfers(const byte_counts& bytes,
                                                             bool is_concurrent) const {
    const auto up = std::make_shared<transfer_channel>(device_, bytes.read, bytes.ring_length);
    const auto down = std::make_shared<transfer_channel>(device_, bytes.written, bytes.ring_length);
    const auto run = [=] {
        if (bytes.read > 0) {
            up->queue.enqueue_write_buffer_async(up->buffer, 0, bytes.read, up->advance_ring());
            up->queue.flush();
        }
        if (bytes.written > 0) {
            compute::command_queue& queue = is_concurrent ? down->queue : up->queue;
            queue.enqueue_read_buffer_async(down->buffer, 0, bytes.written, down->advance_ring());
            queue.flush();
        }
    };
    const auto finish = [=] {
        up->queue.finish();
        down->queue.finish();
    };
    return {floor_name, run, finish};
}

}  // namespace ferry::apps::bench
