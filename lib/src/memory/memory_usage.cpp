#include <ferry/memory_usage.hpp>

#include "memory/frame_pool.hpp"
#include "memory/host_pool.hpp"
#include "memory/out_of_memory.hpp"
#include "memory/staging_pool.hpp"

namespace ferry {

memory_usage memory_usage_of(const ferry::device& device) {
    const auto& frames = device.state().get_service<detail::frame_pool>();
    const auto& staging = device.state().get_service<detail::staging_pool>();
    const auto host = device.state().get_service<detail::host_pool>().get_usage();
    return {.allocations = frames.get_allocation_count() + staging.get_allocation_count() +
                           host.allocation_count,
            .cached_frames = frames.get_cached_bytes(),
            .host_reserved = host.reserved_bytes,
            .host_in_use = host.used_bytes,
            .cached_staging = staging.get_cached_bytes()};
}

void detail::trim_pools(device_state& device) {
    device.get_service<frame_pool>().trim();
    device.get_service<staging_pool>().trim();
    device.get_service<host_pool>().trim();
}

void trim_memory(const ferry::device& device) {
    detail::trim_pools(device.state());
}

}  // namespace ferry
