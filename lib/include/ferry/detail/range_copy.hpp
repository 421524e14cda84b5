#pragma once

// The copy algorithms for ranges of any length.

#include <cstddef>

#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/container/vector.hpp>

#include <ferry/detail/algorithm_kernel.hpp>
#include <ferry/detail/chunk_iterator.hpp>

namespace ferry::detail {

/// Copies `count` elements from `first` to `result`. The ranges are identical or disjoint.
template <class Input, class Output>
void copy_range(const device& device, const Input& first, cl_uint count, const Output& result,
                compute::command_queue& queue, const compute::wait_list& events = {}) {
    if (count == 0) {
        return;
    }
    constexpr int max_group_size = 256;
    const bool is_cpu = is_cpu_only(device.info().id);
    algorithm_kernel code{
        device, "copy_range", count,
        is_cpu ? count / (4 * device.info().id.compute_units()) + 4096 : 4 * max_group_size};
    code << "typedef " << code.type<typename std::iterator_traits<Output>::value_type>()
         << " value_;\n#define INPUT_(i_) " << first[algorithm_index{&code, "i_"}]
         << "\n#define OUTPUT_(i_) " << result[algorithm_index{&code, "i_"}]
         << (is_cpu ? "\n#define UNROLL_COUNT_ 1" : "\n#define UNROLL_COUNT_ 4");
    // A GPU loads several elements before it stores any, so that their latencies overlap.
    code.launch(queue, R"(
        for (uint start_ = item_; start_ < length_; start_ += UNROLL_COUNT_ * item_count_) {
            value_ values_[UNROLL_COUNT_];
            for (uint n_ = 0, i_ = start_; n_ < UNROLL_COUNT_; ++n_, i_ += item_count_) {
                if (n_ == 0 || i_ < length_) values_[n_] = INPUT_(first_ + i_);
            }
            for (uint n_ = 0, i_ = start_; n_ < UNROLL_COUNT_; ++n_, i_ += item_count_) {
                if (n_ == 0 || i_ < length_) OUTPUT_(first_ + i_) = values_[n_];
            }
        })",
                max_group_size, events);
}

/// Runs Boost's copy_if on one chunk at a time. Returns the number of elements copied.
template <class Input, class Output, class Predicate>
std::ptrdiff_t copy_if_in_chunks(const Input& first, const Input& last, const Output& result,
                                 const Predicate& predicate, compute::command_queue& queue) {
    chunk_iterator next{result, 0};
    for (const auto& [chunk_first, chunk_last] : split_into_chunks(first, last)) {
        next = compute::copy_if(chunk_first, chunk_last, next, predicate, queue);
    }
    return next.start();
}

/// Holds the results of an algorithm whose output overlaps its input, until the input has been
/// read.
template <class Output>
using scratch_vector = compute::vector<typename std::iterator_traits<Output>::value_type>;

}  // namespace ferry::detail
