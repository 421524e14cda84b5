#include "interop/cuda/shared_buffer.hpp"

#include <dlfcn.h>

#include "interop/cuda/cuda_device.hpp"
#include "memory/storage.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

struct virtual_memory_driver {
    using size = std::size_t;
    using handle = std::uint64_t;

    cuda_function<size*, const cuda_memory_properties*, int> get_granularity{
        "cuMemGetAllocationGranularity"};
    cuda_function<handle*, size, const cuda_memory_properties*, std::uint64_t> create{
        "cuMemCreate"};
    cuda_function<handle> release{"cuMemRelease"};
    cuda_function<void*, handle, int, std::uint64_t> export_handle{"cuMemExportToShareableHandle"};
    cuda_function<cuda_address*, size, size, cuda_address, std::uint64_t> reserve{
        "cuMemAddressReserve"};
    cuda_function<cuda_address, size> free_addresses{"cuMemAddressFree"};
    cuda_function<cuda_address, size, size, handle, std::uint64_t> map{"cuMemMap"};
    cuda_function<cuda_address, size> unmap{"cuMemUnmap"};
    cuda_function<cuda_address, size, const cuda_access*, size> set_access{"cuMemSetAccess"};
};

/// Returns clCreateBufferWithProperties() of OpenCL 3.0, or null if the loader is older.
auto find_buffer_factory() {
    using factory =
        cl_mem (*)(cl_context, const cl_ulong*, cl_mem_flags, std::size_t, void*, cl_int*);
    return reinterpret_cast<factory>(dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties"));
}

/// OpenCL takes over `file_descriptor`.
compute::buffer import_buffer(const device& device, int file_descriptor, std::size_t byte_count) {
    constexpr cl_ulong opaque_file_descriptor = 0x2060;  // CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR
    constexpr cl_ulong device_list = 0x2051;             // CL_MEM_DEVICE_HANDLE_LIST_KHR
    const std::array<cl_ulong, 6> properties{opaque_file_descriptor,
                                             static_cast<cl_ulong>(file_descriptor), device_list,
                                             reinterpret_cast<cl_ulong>(device.info().id.get())};
    return call_opencl("importing CUDA memory", [&] {
        cl_int status = CL_SUCCESS;
        cl_mem buffer = find_buffer_factory()(device.context(), properties.data(),
                                              CL_MEM_READ_WRITE, byte_count, nullptr, &status);
        check_status(status);
        return compute::buffer{buffer, false};
    });
}

}  // namespace

bool shared_buffer::is_supported(const device& device) {
    return device.info().id.supports_extension("cl_khr_external_memory_opaque_fd") &&
           find_buffer_factory() != nullptr;
}

shared_buffer::shared_buffer(const device& device, cuda_handle context, const format& pixel_format,
                             cv::Size size)
    : acquire_{reinterpret_cast<ownership_function>(
          device.info().id.platform().get_extension_function_address(
              "clEnqueueAcquireExternalMemObjectsKHR"))},
      release_{reinterpret_cast<ownership_function>(
          device.info().id.platform().get_extension_function_address(
              "clEnqueueReleaseExternalMemObjectsKHR"))} {
    static const virtual_memory_driver driver;
    const cuda_context_scope scope{context};
    constexpr int file_descriptor_type = 1;
    const cuda_memory_properties properties{
        .handle_types = file_descriptor_type,
        .location = {.ordinal = device.state().get_service<cuda_device>().get_ordinal()}};
    std::size_t granularity = 0;
    driver.get_granularity(&granularity, &properties, 0);
    const std::size_t byte_count =
        round_up(compute_stacked_layout(device, pixel_format, size, 1).bytes, granularity);

    cuda_address address = 0;
    driver.reserve(&address, byte_count, 0, 0, 0);
    address_ = {new cuda_address{address}, [byte_count](const cuda_address* reserved) {
                    driver.unmap.call_unchecked(*reserved, byte_count);
                    driver.free_addresses.call_unchecked(*reserved, byte_count);
                    delete reserved;
                }};
    // The mapping and the import each keep the memory alive after the handle is released.
    std::uint64_t memory = 0;
    driver.create(&memory, byte_count, &properties, 0);
    const auto release_memory = [](const std::uint64_t* handle) {
        driver.release.call_unchecked(*handle);
    };
    const std::unique_ptr<std::uint64_t, decltype(release_memory)> memory_guard{&memory};
    driver.map(address, byte_count, 0, memory, 0);
    const cuda_access read_write{properties.location};
    driver.set_access(address, byte_count, &read_write, 1);
    int file_descriptor = -1;
    driver.export_handle(&file_descriptor, memory, file_descriptor_type, 0);
    frame_ = {device, import_buffer(device, file_descriptor, byte_count), pixel_format, size};
}

void shared_buffer::write_with_opencl(const std::function<void(const frame& target)>& write) {
    const auto transfer_ownership = [&](ownership_function function) {
        call_opencl("sharing memory with CUDA", [&] {
            check_status(
                function(frame_.device().queue(), 1, &frame_.buffer().get(), 0, nullptr, nullptr));
        });
    };
    transfer_ownership(acquire_);
    try {
        write(frame_);
    } catch (...) {
        transfer_ownership(release_);
        throw;
    }
    transfer_ownership(release_);
    frame_.wait();
}

}  // namespace ferry::detail
