#include "interop/cuda/driver.hpp"

#include <optional>

#include <dlfcn.h>

#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

std::optional<cuda_driver> loaded_driver;

}  // namespace

void* load_cuda_symbol(const char* name) {
    static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library == nullptr) {
        fail("CUDA is not available: the driver libcuda.so.1 cannot be loaded");
    }
    void* const symbol = dlsym(library, name);
    if (symbol == nullptr) {
        fail("the CUDA driver lacks {}, expected a driver for CUDA 12 or later", name);
    }
    return symbol;
}

void fail_cuda(const char* name, int status) {
    const char* description = "an unknown error";
    cuda_function<int, const char**>{"cuGetErrorString"}.call_unchecked(status, &description);
    throw device_error{std::format("CUDA failed in {}: {} (status {})", name,
                                   description != nullptr ? description : "", status),
                       status};
}

const cuda_driver& get_cuda_driver() {
    static const cuda_driver& driver = []() -> const cuda_driver& {
        loaded_driver.emplace().init(0);
        return *loaded_driver;
    }();
    return driver;
}

const cuda_driver& get_loaded_driver() noexcept {
    return *loaded_driver;  // NOLINT(bugprone-unchecked-optional-access)
}

cuda_handle create_cuda_event() {
    constexpr unsigned disable_timing = 2;
    cuda_handle event = nullptr;
    get_cuda_driver().create_event(&event, disable_timing);
    return event;
}

cuda_context_scope::cuda_context_scope(cuda_handle context) {
    const cuda_driver& driver = get_loaded_driver();
    cuda_handle current = nullptr;
    // If this fails, so does the first call in the scope, which reports it.
    is_pushed_ = driver.get_current_context.try_call(&current) && current != context &&
                 driver.push_context.try_call(context);
}

cuda_context_scope::~cuda_context_scope() {
    if (cuda_handle popped = nullptr; is_pushed_) {
        get_loaded_driver().pop_context.call_unchecked(&popped);
    }
}

}  // namespace ferry::detail
