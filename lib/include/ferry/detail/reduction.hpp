#pragma once

// Boost.Compute's reduce overruns its scratch buffer on GPUs above 2^20 elements, and allocates
// three buffers for each call.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>
#include <span>
#include <string_view>
#include <type_traits>

#include <boost/compute/algorithm/copy_n.hpp>
#include <boost/compute/functional/integer.hpp>
#include <boost/compute/functional/operator.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>

#include <ferry/detail/algorithm_kernel.hpp>

namespace ferry::detail {

/// True if the order of the operands of `Function` is known not to matter.
template <class Function>
inline constexpr bool is_commutative = false;
template <class T>
inline constexpr bool is_commutative<compute::plus<T>> = true;
template <class T>
inline constexpr bool is_commutative<compute::min<T>> = true;
template <class T>
inline constexpr bool is_commutative<compute::max<T>> = true;

/// True if the host combines the partial results, which saves a launch.
template <class Value, class Function, class Output>
inline constexpr bool finishes_on_host = std::is_arithmetic_v<Value> && is_commutative<Function> &&
                                         !compute::is_device_iterator<Output>::value;

/// Returns the reduction of `values` by `Function`, for which is_commutative is true.
template <class Function, class Value>
[[nodiscard]] Value reduce_on_host(std::span<const Value> values) {
    if constexpr (std::is_same_v<Function, compute::plus<Value>>) {
        // An unsigned sum wraps around as the device's does.
        using total = std::conditional_t<std::is_integral_v<Value>, cl_ulong, double>;
        return static_cast<Value>(std::accumulate(values.begin(), values.end(), total{}));
    } else if constexpr (std::is_same_v<Function, compute::min<Value>>) {
        return std::ranges::min(values);
    } else {
        return std::ranges::max(values);
    }
}

/// Returns the number of partial results of a reduction on `device`.
[[nodiscard]] inline cl_uint get_max_partial_count(const device& device) {
    return (is_cpu_only(device.info().id) ? 2 : 8) * device.info().id.compute_units();
}

/// The body of an algorithm_kernel that reduces `INPUT_` with `COMBINED_`, a function of `a_` and
/// `b_`. A single result goes to element 0 of `TOTALS_`, and several start at element 1.
inline constexpr std::string_view reduction_body = R"(
    // Where the order is free, adjacent work-items read adjacent elements.
    const uint spacing_ = IS_COMMUTATIVE_ ? 1 : (length_ - 1) / item_count_ + 1;
    const uint stride_ = IS_COMMUTATIVE_ ? item_count_ : 1;
    const uint start_ = item_ * spacing_;
    const uint end_ = IS_COMMUTATIVE_ || start_ + spacing_ > length_ ? length_ : start_ + spacing_;
    local value_ partials_[MAX_GROUP_SIZE_];
    value_ a_, b_;
    if (start_ < length_) {
        a_ = INPUT_(first_ + start_);
        uint i_ = start_ + stride_;
        // A GPU loads several elements before it needs any, so that their latencies overlap.
        for (; item_count_ > 1 && i_ + 7 * stride_ < end_; i_ += 8 * stride_) {
            value_ values_[8];
            for (uint n_ = 0; n_ < 8; ++n_) values_[n_] = INPUT_(first_ + i_ + n_ * stride_);
            for (uint n_ = 0; n_ < 8; ++n_) b_ = values_[n_], a_ = COMBINED_;
        }
        for (; i_ < end_; i_ += stride_) b_ = INPUT_(first_ + i_), a_ = COMBINED_;
    }
    for (uint step_ = 1; step_ < item_count_; step_ *= 2) {
        const uint phase_ = item_ & (2 * step_ - 1);
        if (phase_ == step_ && start_ < length_) partials_[item_] = a_;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (phase_ == 0 && start_ + step_ * spacing_ < length_) {
            b_ = partials_[item_ + step_], a_ = COMBINED_;
        }
    }
    if (item_ == 0) TOTALS_[get_group_id(0) + (get_num_groups(0) > 1)] = a_;)";

/// Enqueues `code`, which defines `INPUT_`, with reduction_body.
template <class Value, class Function>
void reduce_by_groups(algorithm_kernel& code, const Function& function,
                      const compute::buffer& totals, compute::command_queue& queue) {
    // A GPU has 32 KiB of local memory or more.
    constexpr int max_group_size =
        std::bit_floor(std::clamp<std::size_t>(16384 / sizeof(Value), 1, 256));
    code << "\ntypedef " << code.type<Value>() << " value_;\n#define COMBINED_ "
         << function(code.make_var<Value>("a_"), code.make_var<Value>("b_"))
         << "\n#define TOTALS_ ((global value_*)" << code.add_parameter(totals.get())
         << ")\n#define MAX_GROUP_SIZE_ " << max_group_size << "\n#define IS_COMMUTATIVE_ "
         << int{is_commutative<Function>};
    code.launch(queue, reduction_body, max_group_size);
}

/// Reduces 1 to 2^31 - 1 elements by an associative function. `totals` has space for one more value
/// than get_max_partial_count(). Blocks only for a result on the host.
template <class Iterator, class Output, class Function>
void reduce_range(const device& device, const Iterator& first, cl_uint count, const Output& result,
                  const Function& function, const compute::buffer& totals,
                  compute::command_queue& queue) {
    using value = typename std::iterator_traits<Iterator>::value_type;
    // Parts start at multiples of a cache line's elements.
    const cl_uint part_size = (count / get_max_partial_count(device) / 128 + 1) * 128;
    const cl_uint part_count = (count - 1) / part_size + 1;
    algorithm_kernel parts{device, "reduce", count, part_size};
    parts << "#define INPUT_(i_) " << first[algorithm_index{&parts, "i_"}];
    reduce_by_groups<value>(parts, function, totals, queue);
    if constexpr (finishes_on_host<value, Function, Output>) {
        void* const partials = queue.enqueue_map_buffer(
            totals, CL_MAP_READ, part_count > 1 ? sizeof(value) : 0, part_count * sizeof(value));
        const value total =
            reduce_on_host<Function>(std::span{static_cast<const value*>(partials), part_count});
        queue.enqueue_unmap_buffer(totals, partials);
        std::copy_n(&total, 1, result);
    } else {
        if (part_count > 1) {
            algorithm_kernel total{device, "reduce", part_count, part_count};
            total << "#define INPUT_(i_) TOTALS_[1 + i_]";
            reduce_by_groups<value>(total, function, totals, queue);
        }
        compute::copy_n(compute::buffer_iterator<value>{totals, 0}, 1, result, queue);
    }
}

}  // namespace ferry::detail
