#include "interop/cuda/cuda_storage.hpp"

#include <map>
#include <thread>

#include "interop/cuda/retention.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

struct stream_destroyer {
    void operator()(CUstream_st* stream) const {
        get_loaded_driver().destroy_stream.call_unchecked(stream);
    }
};

/// Returns a stream that no other stream waits for, or null on failure. Its commands still run
/// after it is destroyed.
std::unique_ptr<CUstream_st, stream_destroyer> try_create_stream() {
    constexpr unsigned non_blocking = 1;
    CUstream_st* stream = nullptr;
    get_loaded_driver().create_stream.call_unchecked(&stream, non_blocking);
    return std::unique_ptr<CUstream_st, stream_destroyer>{stream};
}

std::size_t get_byte_count(const cv::Mat& values) {
    return values.total() * values.elemSize();
}

cuda_address allocate_memory(const ferry::device& device, std::size_t byte_count,
                             CUstream_st* stream) {
    cuda_address address = 0;
    get_cuda_driver().allocate_async(&address, byte_count,
                                     device.state().get_service<cuda_device>().get_pool(), stream);
    return address;
}

cuda_address upload_values(const ferry::device& device, const cv::Mat& values) {
    const cuda_driver& driver = get_cuda_driver();
    const relaxed_capture_scope relaxed;
    const auto stream = try_create_stream();
    // A kernel may load a table in entire vectors, as it may from a pooled OpenCL buffer.
    const cuda_address address =
        allocate_memory(device, round_up(get_byte_count(values), 256), stream.get());
    driver.write_async(address, values.data, get_byte_count(values), stream.get());
    driver.synchronize_stream(stream.get());
    return address;
}

}  // namespace

class cuda_storage::shared_allocation {
public:
    shared_allocation(cuda_handle context, cuda_address address)
        : context_{context}, address_{address} {}
    shared_allocation(const shared_allocation&) = delete;
    shared_allocation& operator=(const shared_allocation&) = delete;

    ~shared_allocation() {
        const cuda_driver& driver = get_loaded_driver();
        const cuda_context_scope scope{context_};
        const relaxed_capture_scope relaxed;
        const auto stream = try_create_stream();
        for (const auto& [key, event] : last_uses_) {
            driver.wait_for_event.call_unchecked(stream.get(), event, 0);
            driver.destroy_event.call_unchecked(event);
        }
        driver.free_async.call_unchecked(address_, stream.get());
    }

    void record_use(cuda_handle context, CUstream_st* stream) {
        const std::scoped_lock lock{mutex_};
        cuda_handle& event = last_uses_[{context, stream, std::this_thread::get_id()}];
        if (event == nullptr) {
            event = create_cuda_event();
        }
        get_cuda_driver().record_event(event, stream);
    }

private:
    /// The handle of a default stream denotes another stream in each context and thread.
    using stream_key = std::tuple<cuda_handle, CUstream_st*, std::thread::id>;

    cuda_handle context_;
    cuda_address address_;
    std::mutex mutex_;
    std::map<stream_key, cuda_handle> last_uses_;  // Events.
};

cuda_storage::cuda_storage(const ferry::device& owner, const std::shared_ptr<cuda_queue>& queue,
                           std::size_t byte_count)
    : storage{owner, queue, allocate_memory(owner, byte_count, queue->get_stream()), byte_count,
              access::read_write} {
    origin = foreign_origin::allocated;
}

cuda_storage::cuda_storage(const ferry::device& owner, const std::shared_ptr<cuda_queue>& queue,
                           const cv::Mat& table)
    : storage{owner, queue, upload_values(owner, table), get_byte_count(table), access::read},
      shared_{std::make_shared<shared_allocation>(queue->get_context(), address)} {
    origin = foreign_origin::table;
}

cuda_storage::~cuda_storage() {
    if (origin == foreign_origin::table) {
        return;
    }
    const cuda_queue& queue = get_queue();
    const cuda_context_scope scope{queue.get_context()};
    if (!shared_) {
        get_loaded_driver().free_async.call_unchecked(address, queue.get_stream());
        return;
    }
    try {
        if (get_capturing_graph(queue.get_stream()) == nullptr) {
            shared_->record_use(queue.get_context(), queue.get_stream());
        }
    } catch (const std::exception&) {
        get_loaded_driver().synchronize_stream.call_unchecked(queue.get_stream());
    }
}

std::shared_ptr<cuda_storage::shared_allocation> cuda_storage::share_allocation() {
    const std::scoped_lock lock{mutex};
    if (!shared_) {
        shared_ = std::make_shared<shared_allocation>(get_queue().get_context(), address);
    }
    return shared_;
}

void cuda_storage::record_use(cuda_handle context, CUstream_st* stream) {
    share_allocation()->record_use(context, stream);
}

void cuda_storage::retain_in_graph(cuda_handle graph) {
    attach_to_graph(graph, share_allocation());
}

}  // namespace ferry::detail
