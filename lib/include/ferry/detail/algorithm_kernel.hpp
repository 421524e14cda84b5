#pragma once

// For each launch, Boost.Compute writes and hashes a kernel's source and creates a kernel object,
// which takes longer than a GPU needs for a frame. Here a call writes only the caller's
// expressions, which identify a cached kernel object.

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <boost/compute/detail/meta_kernel.hpp>

#include <ferry/detail/work_group.hpp>
#include <ferry/device.hpp>

namespace ferry::detail {

/// A kernel whose work-groups each process one contiguous part of a range.
///
/// The caller streams macros for all that depends on its own arguments, and then passes a fixed
/// body that uses them to launch(). The body may also use `first_` and `length_`, the group's part,
/// and `item_` and `item_count_`, the work-item's local index and the group's size. On a CPU,
/// `item_count_` is the constant 1. Each local name ends in an underscore, so that it hides no
/// function that the caller's expressions use.
class algorithm_kernel : public compute::detail::meta_kernel {
public:
    /// Each work-group gets `part_size` of the `count` elements, and the last one the remainder.
    /// Kernels with the same `name` must have the same body.
    algorithm_kernel(ferry::device device, const std::string& name, cl_uint count,
                     cl_uint part_size);

    /// Adds a parameter of type `global uchar*` or `ulong8`, and returns its name.
    [[nodiscard]] std::string add_parameter(const std::variant<cl_mem, compute::ulong8_>& value);

    /// Enqueues work-groups of up to `max_group_size` items, or on a CPU of one.
    void launch(compute::command_queue& queue, std::string_view body, int max_group_size,
                const compute::wait_list& events = {});

private:
    /// Completes the source with the parameters and `body`, and builds it.
    [[nodiscard]] compute::kernel build(std::string_view body);

    ferry::device device_;
    cl_uint count_;
    cl_uint part_size_;
    std::vector<std::variant<cl_mem, compute::ulong8_>> arguments_;
};

/// Defines ferry_locate(), which the expressions of frame iterators call.
void add_locate_function(compute::detail::meta_kernel& code);

/// An index in the source of an algorithm_kernel. Iterator adaptors forward it unchanged, so a
/// frame_iterator finds the kernel through it.
struct algorithm_index {
    using result_type = cl_uint;

    algorithm_kernel* kernel;
    const char* expression;

    friend compute::detail::meta_kernel& operator<<(compute::detail::meta_kernel& code,
                                                    const algorithm_index& index) {
        return code << '(' << index.expression << ')';
    }
};

}  // namespace ferry::detail
