#include "execution/kernel_memory.hpp"

#include <bit>

#include "memory/async_write_buffer.hpp"
#include "memory/storage.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

void enqueue_write(const frame& target, std::span<const std::byte> bytes) {
    if (foreign_queue* const queue = get_foreign_queue(target)) {
        queue->enqueue_write(target, bytes);
        return;
    }
    call_opencl("uploading a plan's parameters", [&] {
        target.device().state().get_service<async_write_buffer>().enqueue_write(target, 0, bytes);
    });
}

frame allocate_bytes(const frame& reference, std::size_t min_size) {
    return allocate_on_same_queue(reference, format::mono8,
                                  {static_cast<int>(std::bit_ceil(min_size)), 1});
}

}  // namespace

kernel_memory::kernel_memory(device kernel_device, std::span<const int> nodes)
    : device_{std::move(kernel_device)} {
    for (const int index : nodes) {
        tables_.push_back({index});
    }
}

void kernel_memory::upload_changed_tables(const lowered_graph& graph, foreign_queue* queue) {
    for (cached_table& table : tables_) {
        const cv::Mat& values = graph.nodes[table.node_index].table;
        if (values.data != table.host.data) {
            table = {table.node_index, values};
        }
        if (values.empty()) {
            continue;
        }
        if (queue != nullptr && table.foreign.empty()) {
            table.foreign = queue->upload_table(values);
        } else if (queue == nullptr && table.opencl.empty()) {
            const frame copy{device_, format::of(values.type()), values.size()};
            enqueue_write(copy, std::as_bytes(std::span{values.data, get_pixel_data_bytes(copy)}));
            table.opencl = copy;
        }
    }
}

const frame& kernel_memory::get_table(int position, const frame& target) const {
    const cached_table& table = tables_[position];
    return get_foreign_queue(target) != nullptr ? table.foreign : table.opencl;
}

frame kernel_memory::acquire_scratch(const frame& target, std::size_t byte_count,
                                     std::size_t zero_byte_count) {
    if (byte_count == 0) {
        return {};
    }
    foreign_queue* const queue = get_foreign_queue(target);
    if (queue == nullptr && !scratch_.empty() && get_pixel_data_bytes(scratch_) >= byte_count) {
        return std::exchange(scratch_, {});
    }
    frame scratch = allocate_bytes(target, byte_count);
    if (queue != nullptr && zero_byte_count > 0) {
        queue->enqueue_clear(scratch, zero_byte_count);
    } else if (zero_byte_count > 0) {
        enqueue_write(scratch, std::vector<std::byte>(zero_byte_count));
    }
    return scratch;
}

void kernel_memory::release_scratch(frame scratch) {
    if (!scratch.empty() && get_foreign_queue(scratch) == nullptr) {
        scratch_ = std::move(scratch);
    }
}

frame kernel_memory::upload_uniforms(const frame& target, const std::vector<std::byte>& uniforms) {
    if (get_foreign_queue(target) != nullptr) {
        frame buffer = allocate_bytes(target, uniforms.size());
        enqueue_write(buffer, uniforms);
        return buffer;
    }
    if (uniforms != uploaded_uniforms_) {
        uploaded_uniforms_.clear();  // If the upload throws, the buffer's contents are unknown.
        if (uniform_buffer_.size().width < std::ssize(uniforms)) {
            uniform_buffer_ = allocate_bytes(target, uniforms.size());
        }
        enqueue_write(uniform_buffer_, uniforms);
        uploaded_uniforms_ = uniforms;
    }
    return uniform_buffer_;
}

}  // namespace ferry::detail
