#include "launch/kernel_signature.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

using kind = argument::kind;

/// Indexed by the `argument::kind` of a parameter.
constexpr std::array<std::string_view, 4> parameter_kind_names{
    "an integer", "a floating-point number", "a vector or struct", "a buffer"};

/// In order of size, with each signed type before its unsigned one.
constexpr std::array<std::string_view, 8> integer_types{"char", "uchar", "short", "ushort",
                                                        "int",  "uint",  "long",  "ulong"};

/// Returns "float" for "float16*" and so on, or an empty string if `type` is not a built-in type.
std::string get_scalar_type(const std::string& type) {
    const std::string stem = type.substr(0, type.find_first_of("123468*"));
    return stem == "float" || stem == "double" || std::ranges::count(integer_types, stem) > 0 ? stem
                                                                                              : "";
}

kind get_parameter_kind(const std::string& type, cl_kernel_arg_address_qualifier address_space) {
    if (address_space != CL_KERNEL_ARG_ADDRESS_PRIVATE || type.starts_with("image")) {
        return kind::memory_object;
    }
    if (type == "float" || type == "double") {
        return kind::floating;
    }
    return std::ranges::count(integer_types, type) > 0 ? kind::integer : kind::other_value;
}

/// `other_value` is compatible with every by-value kind, since a parameter's typedef or an
/// argument's struct may hide a scalar.
bool is_compatible(kind actual, kind expected) {
    if (actual == kind::memory_object || expected == kind::memory_object) {
        return actual == expected;
    }
    return actual == expected || actual == kind::other_value || expected == kind::other_value;
}

std::string format_byte_count(std::size_t byte_count) {
    return std::format("{} {}", byte_count, byte_count == 1 ? "byte" : "bytes");
}

/// Returns the OpenCL type of a scalar or else the category of `actual`, and the size of a value.
std::string describe_argument(const argument& actual) {
    if (actual.type == kind::frame) {
        return "a frame (a buffer, a ulong offset and a ulong pitch)";
    }
    if (actual.type == kind::memory_object || actual.type == kind::pointer) {
        return "a buffer";
    }
    const std::size_t byte_count = actual.value.size();
    std::string_view type_name = "a vector or struct";
    if (actual.type == kind::floating) {
        constexpr std::array floating_types{"half", "float", "double", "long double"};
        type_name = floating_types.at(std::bit_width(byte_count) - 2);
    } else if (actual.type == kind::integer && byte_count <= sizeof(cl_long)) {
        type_name =
            integer_types.at(2 * std::countr_zero(byte_count) + (actual.is_unsigned ? 1 : 0));
    }
    return std::format("{} ({})", type_name, format_byte_count(byte_count));
}

/// Returns the largest size that the driver accepts for the by-value parameter `index`. OpenCL has
/// no query for the size of a parameter, and the name of a struct or typedef does not imply it.
std::optional<std::size_t> find_parameter_size(const compute::kernel& kernel, cl_uint index) {
    constexpr std::size_t max_byte_count = 4096;
    const std::vector<std::byte> zeros(max_byte_count);
    for (std::size_t byte_count = max_byte_count; byte_count > 0; --byte_count) {
        if (clSetKernelArg(kernel.get(), index, byte_count, zeros.data()) == CL_SUCCESS) {
            return byte_count;
        }
    }
    return std::nullopt;
}

}  // namespace

kernel_signature::kernel_signature(const compute::kernel& kernel) : kernel_name_{kernel.name()} {
    for (std::size_t index = 0; index < kernel.arity(); ++index) {
        const auto type = kernel.get_arg_info<std::string>(index, CL_KERNEL_ARG_TYPE_NAME);
        const auto name = kernel.get_arg_info<std::string>(index, CL_KERNEL_ARG_NAME);
        const auto address_space = kernel.get_arg_info<cl_kernel_arg_address_qualifier>(
            index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
        const auto qualifiers =
            kernel.get_arg_info<cl_kernel_arg_type_qualifier>(index, CL_KERNEL_ARG_TYPE_QUALIFIER);
        const bool is_read_only = address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                                  (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
        const std::string scalar_type = get_scalar_type(type);
        parameters_.push_back({std::format("{} {}", type, name),
                               get_parameter_kind(type, address_space), scalar_type,
                               is_read_only && type != scalar_type + "3*"});
    }
}

void kernel_signature::validate_arguments(std::span<const argument> arguments) const {
    const std::size_t frame_count = std::ranges::count(arguments, kind::frame, &argument::type);
    const std::size_t provided_count = arguments.size() + 2 * frame_count;
    if (provided_count != parameters_.size()) {
        fail(
            "the kernel '{}' has {} parameters, but the arguments provide {}; each frame provides "
            "three",
            kernel_name_, parameters_.size(), provided_count);
    }
    auto next_parameter = parameters_.begin();
    for (const argument& actual : arguments) {
        const auto consume_parameter = [&](kind actual_kind) {
            if (!is_compatible(actual_kind, next_parameter->expected_kind)) {
                fail("parameter '{}' of kernel '{}' expects {}, got {}",
                     next_parameter->declaration, kernel_name_,
                     parameter_kind_names[static_cast<std::size_t>(next_parameter->expected_kind)],
                     describe_argument(actual));
            }
            ++next_parameter;
        };
        const std::string_view constant_type = actual.constant_type;
        if (!constant_type.empty() && (!next_parameter->accepts_constants ||
                                       (!next_parameter->scalar_type.empty() &&
                                        next_parameter->scalar_type != constant_type))) {
            fail(
                "parameter '{}' of kernel '{}' got a constants argument, which needs `constant "
                "{}*`",
                next_parameter->declaration, kernel_name_, constant_type);
        }
        consume_parameter(actual.use.target != nullptr ? kind::memory_object : actual.type);
        if (actual.type == kind::frame) {
            consume_parameter(kind::integer);
            consume_parameter(kind::integer);
        }
    }
}

void kernel_signature::fail_rejected_argument(const compute::kernel& kernel, cl_uint index,
                                              const argument& actual, cl_int status) const {
    const parameter& expected = parameters_.at(index);
    const std::string subject =
        std::format("parameter '{}' of kernel '{}'", expected.declaration, kernel_name_);
    if (status == CL_INVALID_ARG_SIZE && expected.expected_kind != kind::memory_object) {
        if (const std::optional<std::size_t> byte_count = find_parameter_size(kernel, index)) {
            throw device_error{
                std::format("{} expects {}, got {}", subject, format_byte_count(*byte_count),
                            describe_argument(actual)),
                status};
        }
    }
    fail_opencl(std::format("setting {} to {}", subject, describe_argument(actual)), status);
}

}  // namespace ferry::detail
