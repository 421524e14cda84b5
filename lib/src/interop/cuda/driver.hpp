#pragma once

// The part of CUDA's driver API that ferry calls, loaded at run time. The names of the functions
// are those of the API's reference, and the types have the layout of its 64-bit ABI.

#include <array>
#include <cstddef>
#include <cstdint>

struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace ferry::detail {

using cuda_address = std::uintptr_t;
using cuda_handle = void*;  ///< A context, event, pool, library, kernel, graph, array or resource.
using cuda_uuid = std::array<unsigned char, 16>;

/// CUmemLocation of a device.
struct cuda_location {
    int type = 1;
    int ordinal = 0;
};

/// CUmemPoolProps, and the shorter CUmemAllocationProp, of pinned device memory.
struct cuda_memory_properties {
    int allocation_type = 1;
    int handle_types = 0;  ///< 1 for a file descriptor.
    cuda_location location{};
    std::array<std::uint64_t, 9> reserved{};
};

/// CUmemAccessDesc that allows reading and writing.
struct cuda_access {
    cuda_location location;
    int flags = 3;
};

// NOLINTNEXTLINE(performance-enum-size): the ABI has an int.
enum class cuda_memory_type : int { unknown, host, device, array };

/// One side of a CUDA_MEMCPY2D.
struct cuda_copy_side {
    std::size_t x_bytes = 0;
    std::size_t y = 0;
    cuda_memory_type type = cuda_memory_type::device;
    const void* host = nullptr;
    cuda_address address = 0;
    cuda_handle array = nullptr;
    std::size_t pitch = 0;
};

/// CUDA_MEMCPY2D.
struct cuda_copy {
    cuda_copy_side source;
    cuda_copy_side target;
    std::size_t row_bytes;
    std::size_t row_count;
};

/// CUlaunchAttribute that lets a kernel start before its predecessor on the stream has finished.
struct cuda_overlap_attribute {
    std::int64_t id = 6;  // CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, and padding.
    std::array<int, 16> value{1};
};

/// CUlaunchConfig.
struct cuda_launch_config {
    std::array<int, 3> group_count;
    std::array<int, 3> group_size;
    unsigned shared_bytes = 0;
    CUstream_st* stream = nullptr;
    const cuda_overlap_attribute* attributes = nullptr;
    unsigned attribute_count = 0;
};

/// Returns the address of `name` in the driver. Throws if the driver or that symbol is missing.
[[nodiscard]] void* load_cuda_symbol(const char* name);

/// Throws a device_error for the CUresult `status` of the function `name`.
[[noreturn]] void fail_cuda(const char* name, int status);

/// A function of the driver that returns a CUresult.
template <class... Parameters>
class cuda_function {
public:
    explicit cuda_function(const char* name)
        : name_{name}, pointer_{reinterpret_cast<int (*)(Parameters...)>(load_cuda_symbol(name))} {}

    /// Calls the function, and throws if it fails.
    void operator()(Parameters... arguments) const {
        if (const int status = pointer_(arguments...); status != 0) {
            fail_cuda(name_, status);
        }
    }

    /// Calls the function, and returns true if it succeeds.
    [[nodiscard]] bool try_call(Parameters... arguments) const noexcept {
        return pointer_(arguments...) == 0;
    }

    /// Calls the function where a failure cannot be handled, as in a destructor.
    void call_unchecked(Parameters... arguments) const noexcept { pointer_(arguments...); }

private:
    const char* name_;
    int (*pointer_)(Parameters...);
};

struct cuda_driver {
    template <class... Parameters>
    using function = cuda_function<Parameters...>;
    using stream = CUstream_st*;
    using size = std::size_t;

    function<unsigned> init{"cuInit"};
    function<int*> get_device_count{"cuDeviceGetCount"};
    function<cuda_uuid*, int> get_uuid{"cuDeviceGetUuid_v2"};

    function<cuda_handle*, int> retain_primary_context{"cuDevicePrimaryCtxRetain"};
    function<cuda_handle*> get_current_context{"cuCtxGetCurrent"};
    function<cuda_handle> push_context{"cuCtxPushCurrent_v2"};
    function<cuda_handle*> pop_context{"cuCtxPopCurrent_v2"};
    function<int*> get_context_device{"cuCtxGetDevice"};

    function<stream*, unsigned> create_stream{"cuStreamCreate"};
    function<stream> destroy_stream{"cuStreamDestroy_v2"};
    function<stream, cuda_handle*> get_stream_context{"cuStreamGetCtx"};
    function<stream> synchronize_stream{"cuStreamSynchronize"};
    function<stream, cuda_handle, unsigned> wait_for_event{"cuStreamWaitEvent"};
    function<cuda_handle*, unsigned> create_event{"cuEventCreate"};
    function<cuda_handle> destroy_event{"cuEventDestroy_v2"};
    function<cuda_handle> query_event{"cuEventQuery"};
    function<cuda_handle, stream> record_event{"cuEventRecord"};

    function<int*> exchange_capture_mode{"cuThreadExchangeStreamCaptureMode"};
    function<stream, int*, std::uint64_t*, cuda_handle*, void*, size*> get_capture_info{
        "cuStreamGetCaptureInfo_v2"};
    function<cuda_handle*, void*, void (*)(void*), unsigned, unsigned> create_user_object{
        "cuUserObjectCreate"};
    function<cuda_handle, cuda_handle, unsigned, unsigned> retain_user_object{
        "cuGraphRetainUserObject"};

    function<cuda_handle*, const cuda_memory_properties*> create_pool{"cuMemPoolCreate"};
    function<cuda_handle> destroy_pool{"cuMemPoolDestroy"};
    function<cuda_handle, int, const void*> set_pool_attribute{"cuMemPoolSetAttribute"};
    function<cuda_address*, size, cuda_handle, stream> allocate_async{"cuMemAllocFromPoolAsync"};
    function<cuda_address, stream> free_async{"cuMemFreeAsync"};
    function<unsigned, const int*, void**, cuda_address> get_pointer_attributes{
        "cuPointerGetAttributes"};
    function<cuda_address, const void*, size, stream> write_async{"cuMemcpyHtoDAsync_v2"};
    function<cuda_address, unsigned char, size, stream> fill_async{"cuMemsetD8Async"};
    function<cuda_address, cuda_address, size, stream> copy_linear_async{"cuMemcpyAsync"};
    function<const cuda_copy*, stream> copy_async{"cuMemcpy2DAsync_v2"};

    function<cuda_handle*, const void*, const int*, void**, unsigned, void*, void*, unsigned>
        load_library{"cuLibraryLoadData"};
    function<cuda_handle*, cuda_handle, const char*> get_kernel{"cuLibraryGetKernel"};
    function<const cuda_launch_config*, cuda_handle, const void**, void**> launch_kernel{
        "cuLaunchKernelEx"};
};

/// Loads and initializes the driver on first use. Throws if that fails.
[[nodiscard]] const cuda_driver& get_cuda_driver();

/// Returns the driver, which get_cuda_driver() must have loaded.
[[nodiscard]] const cuda_driver& get_loaded_driver() noexcept;

/// Creates an event without timing in the current context.
[[nodiscard]] cuda_handle create_cuda_event();

/// Makes a context current until its destruction.
class cuda_context_scope {
public:
    explicit cuda_context_scope(cuda_handle context);
    cuda_context_scope(const cuda_context_scope&) = delete;
    cuda_context_scope& operator=(const cuda_context_scope&) = delete;
    ~cuda_context_scope();

private:
    bool is_pushed_ = false;
};

/// Until its destruction, allows the calls that the capture of another stream would prohibit.
class relaxed_capture_scope {
public:
    relaxed_capture_scope() { get_loaded_driver().exchange_capture_mode.call_unchecked(&mode_); }
    relaxed_capture_scope(const relaxed_capture_scope&) = delete;
    relaxed_capture_scope& operator=(const relaxed_capture_scope&) = delete;
    ~relaxed_capture_scope() { get_loaded_driver().exchange_capture_mode.call_unchecked(&mode_); }

private:
    int mode_ = 2;  // CU_STREAM_CAPTURE_MODE_RELAXED, and then the previous mode.
};

}  // namespace ferry::detail
