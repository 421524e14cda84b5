#pragma once

/// @file
/// Boost.Compute's algorithms on frames. ferry.hpp omits this header, since it is slow to compile.
///
///     const auto [first, last] = ferry::pixels<float>(depth.region(area));
///     compute::count_if(first, last, compute::_1 < 2.0F, gpu.queue());
///
/// The overloads here are selected if an argument is a ferry::frame_iterator or an adaptor of one.
/// They are correct at any size, and are ordered with other commands on the frames, on any in-order
/// queue of the device's context. They block only to return a result to the host.
///
/// Any other algorithm must run on the device's queue or inside ferry::submit(), or it races with
/// other commands on the frames. It throws for a frame of more than 2^24 pixels, and reports OpenCL
/// errors with Boost.Compute's exception.

#include <cstddef>
#include <iterator>
#include <type_traits>

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/count_if.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/functional/convert.hpp>
#include <boost/compute/iterator/constant_buffer_iterator.hpp>

#include <ferry/detail/algorithm_call.hpp>
#include <ferry/detail/frame_iterator.hpp>
#include <ferry/detail/merge_sort.hpp>
#include <ferry/detail/range_copy.hpp>
#include <ferry/detail/reduction.hpp>

// Each signature must equal Boost's own, so that the constraint alone decides between them.
// NOLINTBEGIN(performance-unnecessary-value-param)
/// Overloads of Boost.Compute's algorithms.
namespace boost::compute {

/// Copies [`first`, `last`) to `result`, which may overlap it. Boost's `transform()` calls this
/// too.
template <class Input, class Output>
    requires ferry::detail::frame_iterators<Input, Output>
Output copy(Input first, Input last, Output result, command_queue& queue = system::default_queue(),
            const wait_list& events = wait_list()) {
    const std::ptrdiff_t count = std::distance(first, last);
    ferry::detail::algorithm_call call;
    call.add_range(first, count, ferry::access::read)
        .add_range(result, count, ferry::access::write);
    call.run(queue, [&] {
        if (count > 0 && call.may_overwrite_input(true)) {
            const ferry::detail::scratch_vector<Output> scratch(count, queue.get_context());
            ferry::detail::copy_range(call.get_device(), first, count, scratch.begin(), queue,
                                      events);
            ferry::detail::copy_range(call.get_device(), scratch.begin(), count, result, queue);
        } else {
            ferry::detail::copy_range(call.get_device(), first, count, result, queue, events);
        }
    });
    return result + count;
}

/// Reduces [`first`, `last`) with an associative `function`, in the type that it returns: for
/// example, `plus<ulong_>` sums bytes without overflow. An empty range leaves `*result` unchanged.
template <class Input, class Output, class Function>
    requires ferry::detail::frame_iterators<Input>
void reduce(Input first, Input last, Output result, Function function,
            command_queue& queue = system::default_queue()) {
    using value = typename std::iterator_traits<Input>::value_type;
    using total = typename compute::result_of<Function(value, value)>::type;
    if constexpr (!std::is_same_v<value, total>) {
        compute::reduce(compute::make_transform_iterator(first, convert<total>{}),
                        compute::make_transform_iterator(last, convert<total>{}), result, function,
                        queue);
    } else if (const std::ptrdiff_t count = std::distance(first, last); count != 0) {
        ferry::detail::algorithm_call call;
        call.add_range(first, count, ferry::access::read)
            .add_range(result, 1, ferry::access::write);
        const ferry::device device = call.get_device();
        const buffer totals =
            call.add_scratch((ferry::detail::get_max_partial_count(device) + 1) * sizeof(value),
                             ferry::detail::finishes_on_host<value, Function, Output>);
        call.run(queue, [&] {
            ferry::detail::reduce_range(device, first, count, result, function, totals, queue);
        });
    }
}

/// Sums [`first`, `last`) in the type of `*result`. Boost's overload would overflow the pixel type.
template <class Input, class Output>
    requires ferry::detail::frame_iterators<Input>
void reduce(Input first, Input last, Output result,
            command_queue& queue = system::default_queue()) {
    using value = typename std::iterator_traits<Input>::value_type;
    using output_value = typename std::iterator_traits<Output>::value_type;
    using total =
        std::conditional_t<std::is_floating_point_v<value> && std::is_integral_v<output_value>,
                           value, output_value>;
    compute::reduce(first, last, result, plus<total>{}, queue);
}

/// Applies `transform` to each element, and reduces the results with `function` as reduce() does.
template <class Input, class Output, class Transform, class Function>
    requires ferry::detail::frame_iterators<Input>
void transform_reduce(Input first, Input last, Output result, Transform transform,
                      Function function, command_queue& queue = system::default_queue()) {
    compute::reduce(compute::make_transform_iterator(first, transform),
                    compute::make_transform_iterator(last, transform), result, function, queue);
}

/// Returns the number of elements that satisfy `predicate`.
template <class Input, class Predicate>
    requires ferry::detail::frame_iterators<Input>
std::size_t count_if(Input first, Input last, Predicate predicate,
                     command_queue& queue = system::default_queue()) {
    uint_ count = 0;
    compute::transform_reduce(first, last, &count, detail::countable_predicate{predicate},
                              plus<uint_>{}, queue);
    return count;
}

/// Copies the elements that satisfy `predicate` to `result`, which may overlap the input. Blocks.
/// Throws before writing anything if the output frame is too small for them.
template <class Input, class Output, class Predicate>
    requires ferry::detail::frame_iterators<Input, Output>
Output copy_if(Input first, Input last, Output result, Predicate predicate,
               command_queue& queue = system::default_queue()) {
    const std::ptrdiff_t count = std::distance(first, last);
    std::ptrdiff_t copied_count = 0;
    ferry::detail::algorithm_call call;
    call.add_range(first, count, ferry::access::read).add_range(result, 0, ferry::access::write);
    call.run(queue, [&] {
        if constexpr (requires { result.remaining(); }) {
            if (result.remaining() < count) {
                const auto needed =
                    static_cast<std::ptrdiff_t>(compute::count_if(first, last, predicate, queue));
                ferry::detail::require_capacity(result.frame(), result.remaining(), needed);
            }
        }
        if (count > 0 && call.may_overwrite_input(false)) {
            const ferry::detail::scratch_vector<Output> scratch(count, queue.get_context());
            copied_count =
                ferry::detail::copy_if_in_chunks(first, last, scratch.begin(), predicate, queue);
            ferry::detail::copy_range(call.get_device(), scratch.begin(), copied_count, result,
                                      queue);
        } else {
            copied_count = ferry::detail::copy_if_in_chunks(first, last, result, predicate, queue);
        }
    });
    return result + copied_count;
}

/// Sorts [`first`, `last`) stably. `less` and `greater` put NaN last; any other `compare` must be a
/// strict weak order.
template <class Iterator, class Compare>
    requires ferry::detail::frame_iterators<Iterator>
void sort(Iterator first, Iterator last, Compare compare,
          command_queue& queue = system::default_queue()) {
    if (const std::ptrdiff_t count = std::distance(first, last); count > 1) {
        ferry::detail::algorithm_call call;
        call.add_range(first, count, ferry::access::read_write).run(queue, [&] {
            ferry::detail::merge_sort(first, count, compare, queue);
        });
    }
}

/// Sorts [`first`, `last`) stably in ascending order, with NaN last.
template <class Iterator>
    requires ferry::detail::frame_iterators<Iterator>
void sort(Iterator first, Iterator last, command_queue& queue = system::default_queue()) {
    compute::sort(first, last, less<typename Iterator::value_type>{}, queue);
}

}  // namespace boost::compute
// NOLINTEND(performance-unnecessary-value-param)
