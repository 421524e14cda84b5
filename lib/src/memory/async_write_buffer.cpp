#include "memory/async_write_buffer.hpp"

#include "memory/access_scope.hpp"
#include "memory/out_of_memory.hpp"
#include "runtime/opencl.hpp"
#include "runtime/timeline_recorder.hpp"

namespace ferry::detail {

async_write_buffer::~async_write_buffer() {
    clFinish(queue_.get());
}

async_write_buffer::page& async_write_buffer::find_page_with_capacity(std::size_t byte_count) {
    // Pages are large, since each one costs a marker and a flush.
    constexpr std::size_t page_size = std::size_t{256} << 10;
    if (!pages_.empty()) {
        page& current_page = pages_.back();
        if (current_page.bytes.capacity() - current_page.bytes.size() >= byte_count) {
            return current_page;
        }
        current_page.marker = queue_.enqueue_marker();
        queue_.flush();
    }
    page new_page;
    while (!pages_.empty() && is_finished(pages_.front().marker)) {
        new_page = std::move(pages_.front());
        pages_.pop_front();
    }
    if (new_page.bytes.capacity() > page_size) {
        new_page = {};
    }
    new_page.bytes.clear();
    new_page.bytes.reserve(std::max(byte_count, page_size));
    return pages_.emplace_back(std::move(new_page));
}

void async_write_buffer::enqueue_write(const frame& target, std::size_t offset,
                                       std::span<const std::byte> bytes) {
    const access mode =
        bytes.size() == get_pixel_data_bytes(target) ? access::write : access::read_write;
    access_scope scope{queue_, {{&target, mode}}};
    const std::scoped_lock lock{mutex_};
    std::vector<std::byte>& page_data = find_page_with_capacity(bytes.size()).bytes;
    const auto copy = page_data.insert(page_data.end(), bytes.begin(), bytes.end());
    compute::event event;
    retry_on_out_of_memory(target.device().state(), [&] {
        check_status(clEnqueueWriteBuffer(
            queue_.get(), frame_internals::get_buffer(target).get(), CL_FALSE,
            target.offset() + offset, bytes.size(), &*copy, scope.get_wait_list().size(),
            scope.get_wait_list().get_event_ptr(), scope.needs_event() ? &event.get() : nullptr));
    });
    scope.commit(event);
    record_timeline_entry(target.device().state(), activity::upload, "values", bytes.size(), event);
}

}  // namespace ferry::detail
