#pragma once

#include <string>
#include <vector>

#include <ferry/kernel.hpp>

namespace ferry::detail {

/// The parameter types of a kernel, against which the arguments of a launch are checked. Drivers
/// check only the size of an argument, and crash if they interpret an integer as a buffer.
class kernel_signature {
public:
    /// The program of `kernel` must have been built with `-cl-kernel-arg-info`.
    explicit kernel_signature(const compute::kernel& kernel);

    /// Throws an error that names the parameter unless `arguments` match the signature.
    void validate_arguments(std::span<const argument> arguments) const;

    /// Throws a `device_error` that names the types of parameter `index` and of `actual`, for which
    /// `clSetKernelArg` has returned `status`. It may overwrite that argument of `kernel`.
    [[noreturn]] void fail_rejected_argument(const compute::kernel& kernel, cl_uint index,
                                             const argument& actual, cl_int status) const;

private:
    struct parameter {
        std::string declaration;
        argument::kind expected_kind;
        std::string scalar_type;  ///< The element type of a built-in type, otherwise empty.
        bool accepts_constants;   ///< True if it is read-only and its elements have no padding.
    };

    std::string kernel_name_;
    std::vector<parameter> parameters_;
};

}  // namespace ferry::detail
