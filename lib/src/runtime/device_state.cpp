#include "runtime/device_state.hpp"

#include <algorithm>

#include "runtime/fail.hpp"

namespace ferry::detail {

device_state::device_state(const compute::command_queue& main_queue,
                           const device_options& user_options)
    : info{query_device_info(main_queue.get_device())},
      options{user_options},
      context{main_queue.get_context()},
      max_buffer_bytes{info.id.max_memory_alloc_size()},
      queue{main_queue} {
    if (!info.id.check_version(1, 2)) {
        fail("device '{}' supports {}, but ferry needs OpenCL 1.2 or later", info.name,
             info.id.version());
    }
    if (info.id.get_info<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) {
        fail("device '{}' is big-endian, but ferry needs a little-endian device", info.name);
    }
}

device_state::~device_state() {
    // A service may refer to older ones, so the newest is destroyed first.
    while (!services_.empty()) {
        services_.pop_front();
    }
}

void* device_state::find_service(std::type_index type) {
    const std::scoped_lock lock{mutex_};
    const auto entry = std::ranges::find(services_, type, &decltype(services_)::value_type::first);
    return entry != services_.end() ? entry->second.get() : nullptr;
}

void* device_state::find_or_create_service(std::type_index type, service_factory create) {
    if (void* const service = find_service(type)) {
        return service;
    }
    std::unique_lock lock{mutex_};
    std::mutex& construction_mutex = construction_mutexes_[type];
    lock.unlock();

    const std::scoped_lock construction_lock{construction_mutex};
    if (void* const service = find_service(type)) {
        return service;
    }
    const std::shared_ptr<void> service = create(*this);
    const std::scoped_lock insertion_lock{mutex_};
    services_.emplace_front(type, service);
    return service.get();
}

}  // namespace ferry::detail
