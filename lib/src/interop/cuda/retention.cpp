#include "interop/cuda/retention.hpp"

#include <atomic>
#include <list>
#include <mutex>

namespace ferry::detail {
namespace {

struct attachment {
    std::shared_ptr<const void> object;
    cuda_handle event = nullptr;  ///< Null for an attachment of a graph.
    std::atomic<bool> is_graph_destroyed = false;

    /// Returns true if no command uses `object` any more, and then destroys `event`.
    [[nodiscard]] bool try_finish() const {
        if (event == nullptr) {
            return is_graph_destroyed;
        }
        const cuda_driver& driver = get_cuda_driver();
        return driver.query_event.try_call(event) && driver.destroy_event.try_call(event);
    }
};

/// Adds an attachment, after releasing the finished ones.
attachment& add_attachment(std::shared_ptr<const void> object, cuda_handle event) {
    static std::mutex mutex;
    // It is never destroyed, since the driver may destroy graphs after static objects.
    static auto& attachments = *new std::list<attachment>;
    const relaxed_capture_scope relaxed;
    std::list<attachment> finished;  // Their deleters run without the lock.
    const std::scoped_lock lock{mutex};
    // Each call checks the two oldest, so its time is constant and the list still shrinks.
    for (int check = 0; check < 2 && !attachments.empty(); ++check) {
        std::list<attachment>& target = attachments.front().try_finish() ? finished : attachments;
        target.splice(target.end(), attachments, attachments.begin());
    }
    return attachments.emplace_back(std::move(object), event);
}

}  // namespace

cuda_handle get_capturing_graph(CUstream_st* stream) {
    int status = 0;
    cuda_handle graph = nullptr;
    get_cuda_driver().get_capture_info(stream, &status, nullptr, &graph, nullptr, nullptr);
    return status == 1 ? graph : nullptr;  // CU_STREAM_CAPTURE_STATUS_ACTIVE
}

void attach_to_graph(cuda_handle graph, std::shared_ptr<const void> object) {
    const cuda_driver& driver = get_cuda_driver();
    const auto mark_destroyed = [](void* entry) {
        static_cast<attachment*>(entry)->is_graph_destroyed = true;
    };
    constexpr unsigned no_destructor_sync = 1;
    constexpr unsigned move_reference = 1;
    cuda_handle user_object = nullptr;
    driver.create_user_object(&user_object, &add_attachment(std::move(object), nullptr),
                              mark_destroyed, 1, no_destructor_sync);
    driver.retain_user_object(graph, user_object, 1, move_reference);
}

void attach_to_stream(CUstream_st* stream, std::shared_ptr<const void> object) {
    if (auto* const graph = get_capturing_graph(stream)) {
        attach_to_graph(graph, std::move(object));
        return;
    }
    cuda_handle event = create_cuda_event();
    get_cuda_driver().record_event(event, stream);
    add_attachment(std::move(object), event);
}

}  // namespace ferry::detail
