#include "runtime/program_cache.hpp"

#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"
#include "runtime/pocl_cache.hpp"

namespace ferry::detail {
namespace {

compute::program compile_program(const device_state& device, const std::string& source,
                                 const std::string& options) {
    // Boost.Compute's build() would compile for every device in a context that the caller supplied.
    auto program = compute::program::create_with_source(source, device.context);
    cl_device_id id = device.info.id.id();
    const cl_int status = clBuildProgram(program.get(), 1, &id, options.c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS && device.info.kind == device_kind::cpu) {
        require_writable_pocl_cache();
    }
    if (status == CL_BUILD_PROGRAM_FAILURE) {
        throw device_error{
            std::format("kernel compilation failed on device '{}':\n{}", device.info.name,
                        program.get_build_info<std::string>(CL_PROGRAM_BUILD_LOG, device.info.id)),
            status};
    }
    if (status != CL_SUCCESS) {
        fail_opencl("building a program", status);
    }
    return program;
}

}  // namespace

std::shared_ptr<program_cache::entry> program_cache::find_or_insert_entry(const key& program_key) {
    const std::scoped_lock lock{mutex_};
    if (const auto match = entries_.find(program_key); match != entries_.end()) {
        return match->second;
    }
    if (entries_.size() >= capacity) {
        // An entry gains owners only under `mutex_`, so one with a single owner stays unused.
        std::erase_if(entries_, [](const auto& item) { return item.second.use_count() == 1; });
    }
    return entries_.emplace(program_key, std::make_shared<entry>()).first->second;
}

compute::program program_cache::get_or_build(const key& program_key,
                                             const std::function<compute::program()>& build) {
    const std::shared_ptr<entry> cached = find_or_insert_entry(program_key);
    const std::scoped_lock lock{cached->build_mutex};
    if (cached->program.get() == nullptr) {
        cached->program = build();
    }
    return cached->program;
}

compute::program build_program(device_state& device, std::string_view source,
                               const std::string& options) {
    // `kernel_signature` needs -cl-kernel-arg-info to check the arguments of a launch.
    const program_cache::key key{std::string{source}, options + " -cl-kernel-arg-info"};
    return device.get_service<program_cache>().get_or_build(
        key, [&] { return compile_program(device, key.source, key.options); });
}

}  // namespace ferry::detail
