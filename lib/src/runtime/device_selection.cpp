#include <algorithm>
#include <array>
#include <cstdlib>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/compute/platform.hpp>
#include <boost/compute/system.hpp>

#include "runtime/device_state.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"
#include "runtime/pocl_cache.hpp"

namespace ferry {
namespace {

device_kind get_device_kind(const compute::device& device) {
    if ((device.type() & CL_DEVICE_TYPE_GPU) != 0) {
        return device_kind::gpu;
    }
    return (device.type() & CL_DEVICE_TYPE_CPU) != 0 ? device_kind::cpu : device_kind::accelerator;
}

bool matches_selector(const device_info& candidate, std::size_t index,
                      const std::string& selector) {
    if (selector.empty()) {
        return true;
    }
    // A number of three or more digits is a model name, such as 4090, and not an index.
    if (selector.size() < 3 && selector.find_first_not_of("0123456789") == std::string::npos) {
        return selector == std::to_string(index);
    }
    for (const device_kind kind : {device_kind::gpu, device_kind::accelerator, device_kind::cpu}) {
        if (boost::iequals(selector, to_string(kind))) {
            return candidate.kind == kind;
        }
    }
    // PoCL's platform name is "Portable Computing Language". Only its version contains "PoCL".
    const std::array names{candidate.name, candidate.platform, candidate.id.vendor(),
                           candidate.id.platform().version()};
    return std::ranges::any_of(names, [&](auto& name) { return boost::icontains(name, selector); });
}

/// Returns true if `first` precedes `second` in the order discrete GPU, integrated GPU,
/// accelerator, CPU.
bool is_preferred(const device_info& first, const device_info& second) {
    return std::tie(first.kind, first.unified_memory) <
           std::tie(second.kind, second.unified_memory);
}

std::string format_device_list(const std::vector<device_info>& devices) {
    std::string text;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        const device_info& info = devices[index];
        text += std::format("{}{}: {} ({}, {})", index == 0 ? "" : "; ", index, info.name,
                            to_string(info.kind), info.platform);
    }
    return text;
}

}  // namespace

std::string_view to_string(device_kind kind) noexcept {
    constexpr std::array<std::string_view, 3> names{"gpu", "accelerator", "cpu"};
    return names[static_cast<std::size_t>(kind)];
}

std::vector<device_info> list_devices() {
    // Drivers initialize during the first enumeration, which is not thread-safe in all of them.
    static std::mutex initialization_mutex;
    const std::scoped_lock lock{initialization_mutex};
    return detail::call_opencl("listing devices", [] {
        std::vector<device_info> devices;
        for (const compute::device& device : compute::system::devices()) {
            devices.push_back(detail::query_device_info(device));
        }
        return devices;
    });
}

device_info detail::query_device_info(const compute::device& device) {
    return {device,
            boost::trim_copy(device.name()),
            device.platform().name(),
            get_device_kind(device),
            device.get_info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
            device.supports_extension("cl_khr_fp64")};
}

compute::device detail::select_device(std::string_view selector) {
    const std::vector<device_info> devices = list_devices();
    if (devices.empty()) {
        require_writable_pocl_cache();
        fail(
            "no OpenCL device found: install your GPU's OpenCL driver, or PoCL to run on the CPU "
            "(apt install pocl-opencl-icd)");
    }
    const char* const environment_value = selector.empty() ? std::getenv("FERRY_DEVICE") : nullptr;
    const std::string effective_selector =
        boost::trim_copy(std::string{environment_value != nullptr ? environment_value : selector});

    const device_info* best = nullptr;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        const device_info& candidate = devices[index];
        if (matches_selector(candidate, index, effective_selector) &&
            (best == nullptr || is_preferred(candidate, *best))) {
            best = &candidate;
        }
    }
    if (best == nullptr) {
        if (boost::iequals(effective_selector, "cpu") ||
            boost::iequals(effective_selector, "pocl")) {
            require_writable_pocl_cache();
        }
        fail("no OpenCL device matches {}'{}'; available devices: {}",
             environment_value != nullptr ? "FERRY_DEVICE=" : "", effective_selector,
             format_device_list(devices));
    }
    return best->id;
}

}  // namespace ferry
