#include "interop/cuda/ptx.hpp"

#include <charconv>
#include <map>
#include <mutex>

#include <boost/algorithm/string/replace.hpp>
#include <boost/compute/program.hpp>

#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

/// Returns the limit on registers among OpenCL's build `options`, or 0. The PTX does not hold it.
std::uintptr_t get_register_limit(const std::string& options) {
    constexpr std::string_view prefix = "-cl-nv-maxrregcount=";
    const std::size_t position = options.find(prefix);
    return position == std::string::npos ? 0 : std::stoul(options.substr(position + prefix.size()));
}

}  // namespace

std::string adapt_ptx_to_cuda(std::string ptx) {
    if (ptx.contains(".ptr .const") || ptx.contains(".ptr .shared")) {
        fail("a kernel on a CUDA stream cannot have a constant or local pointer parameter");
    }
    // For each axis: the offset of the group index, the offset of the global index and the number
    // of groups. The last is the number of dimensions.
    constexpr std::array values{"0", "0", "0", "0", "0", "0", "%nctaid.x", "%nctaid.y", "1", "2"};
    for (std::size_t index = 0; index < values.size(); ++index) {
        boost::replace_all(ptx, std::format("%envreg{};", index),
                           std::format("{};", values.at(index)));
    }
    if (const std::size_t position = ptx.find("%envreg"); position != std::string::npos) {
        fail("the kernel reads OpenCL's register {}, which has no counterpart in CUDA",
             ptx.substr(position, ptx.find(';', position) - position));
    }
    return ptx;
}

bool insert_dependency_waits(std::string& ptx) {
    const auto read_number = [&](std::string_view prefix) {
        const std::size_t position = ptx.find(prefix);
        double number = 0;
        if (position != std::string::npos) {
            std::from_chars(&ptx[position + prefix.size()], std::to_address(ptx.end()), number);
        }
        return number;
    };
    // A stream capture records such a launch from CUDA 12.3 on, whose PTX has version 8.3.
    if (read_number(".version ") < 8.3 || read_number(".target sm_") < 90) {
        return false;
    }
    // A non-coherent load requires memory that nothing writes while the kernel is running.
    boost::replace_all(ptx, "ld.global.nc", "ld.global");
    for (std::size_t entry = ptx.find(".entry "); entry != std::string::npos;
         entry = ptx.find(".entry ", entry + 1)) {
        ptx.insert(ptx.find('{', entry) + 1, "griddepcontrol.wait;");
    }
    return true;
}

const cuda_kernel& load_cuda_kernel(const boost::compute::kernel& source) {
    const boost::compute::program program{source.get_info<cl_program>(CL_KERNEL_PROGRAM)};
    const std::vector<unsigned char> binary = program.binary();
    std::pair key{adapt_ptx_to_cuda({binary.begin(), binary.end()}),
                  get_register_limit(program.get_build_info<std::string>(
                      CL_PROGRAM_BUILD_OPTIONS, program.get_devices()[0]))};
    const bool waits_for_predecessor = insert_dependency_waits(key.first);

    struct cuda_library {
        cuda_handle handle = nullptr;
        std::map<std::string, cuda_kernel> kernels;
    };
    static std::mutex mutex;
    static std::map<std::pair<std::string, std::uintptr_t>, cuda_library> libraries;
    const std::scoped_lock lock{mutex};
    const cuda_driver& driver = get_cuda_driver();
    const relaxed_capture_scope relaxed;
    auto& [stored_key, library] = *libraries.try_emplace(std::move(key)).first;
    if (library.handle == nullptr) {
        const auto& [ptx, register_limit] = stored_key;  // The driver may read `ptx` later.
        constexpr int max_registers_option = 0;          // CU_JIT_MAX_REGISTERS
        auto* option_value = reinterpret_cast<void*>(register_limit);  // NOLINT(*-int-to-ptr)
        driver.load_library(&library.handle, ptx.c_str(), &max_registers_option, &option_value,
                            register_limit > 0 ? 1 : 0, nullptr, nullptr, 0);
    }
    cuda_kernel& kernel = library.kernels[source.name()];
    if (kernel.handle == nullptr) {
        driver.get_kernel(&kernel.handle, library.handle, source.name().c_str());
        kernel.waits_for_predecessor = waits_for_predecessor;
    }
    return kernel;
}

}  // namespace ferry::detail
