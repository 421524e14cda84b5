#include "interop/cuda/cuda_device.hpp"

#include "runtime/fail.hpp"

namespace ferry::detail {

std::optional<int> find_cuda_ordinal(const compute::device& id) {
    const cuda_driver& driver = get_cuda_driver();
    constexpr cl_device_info device_uuid = 0x106A;  // CL_DEVICE_UUID_KHR
    cuda_uuid expected{};
    if (!id.supports_extension("cl_nv_device_attribute_query") ||
        clGetDeviceInfo(id.get(), device_uuid, sizeof expected, &expected, nullptr) != CL_SUCCESS) {
        return std::nullopt;
    }
    int device_count = 0;
    driver.get_device_count(&device_count);
    for (int ordinal = 0; ordinal < device_count; ++ordinal) {
        cuda_uuid actual{};
        driver.get_uuid(&actual, ordinal);
        if (actual == expected) {
            return ordinal;
        }
    }
    return std::nullopt;
}

cuda_device::cuda_device(device_state& device) {
    const std::optional<int> ordinal = find_cuda_ordinal(device.info.id);
    if (!ordinal) {
        fail("device '{}' is not among CUDA's devices; open one with open_cuda_device()",
             device.info.name);
    }
    ordinal_ = *ordinal;
    const cuda_driver& driver = get_cuda_driver();
    const relaxed_capture_scope relaxed;
    const cuda_memory_properties properties{.location = {.ordinal = ordinal_}};
    driver.create_pool(&pool_, &properties);
    constexpr int release_threshold = 4;  // CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
    const std::uint64_t budget = device.options.frame_cache_budget;
    driver.set_pool_attribute(pool_, release_threshold, &budget);
}

cuda_device::~cuda_device() {
    const relaxed_capture_scope relaxed;
    get_loaded_driver().destroy_pool.call_unchecked(pool_);  // The driver waits for pending frees.
}

bool cuda_device::owns_context(cuda_handle context) const {
    const cuda_context_scope scope{context};
    int ordinal = 0;
    get_cuda_driver().get_context_device(&ordinal);
    return ordinal == ordinal_;
}

cuda_handle cuda_device::get_context(CUstream_st* stream) {
    const cuda_driver& driver = get_cuda_driver();
    cuda_handle context = nullptr;
    constexpr std::uintptr_t max_default_handle = 2;  // CU_STREAM_PER_THREAD
    if (reinterpret_cast<std::uintptr_t>(stream) > max_default_handle) {
        driver.get_stream_context(stream, &context);
        if (!owns_context(context)) {
            fail("the CUDA stream belongs to another GPU than CUDA's device {}, which ferry uses",
                 ordinal_);
        }
        return context;
    }
    driver.get_current_context(&context);
    if (context != nullptr && owns_context(context)) {
        return context;
    }
    std::call_once(primary_context_flag_,
                   [&] { driver.retain_primary_context(&primary_context_, ordinal_); });
    return primary_context_;
}

}  // namespace ferry::detail
