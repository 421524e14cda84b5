#pragma once

// Boost.Compute divides its work in `float`, on every kind of device, and so skips elements of
// ranges above 2^24. This header splits long ranges into chunks below that limit.

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <vector>

#include <boost/compute/detail/meta_kernel.hpp>
#include <boost/compute/type_traits/is_device_iterator.hpp>
#include <boost/iterator/iterator_facade.hpp>

#include <ferry/device.hpp>

namespace ferry::detail {

using compute::detail::meta_kernel;

/// Adds a parameter with its value, and returns its name. Values stay out of the source, so that
/// one program serves them all.
template <class T>
[[nodiscard]] std::string add_argument(meta_kernel& code, const T& value) {
    const std::string name =
        "ferry_" +
        std::to_string(code.source().size());  // The size is unique, since it only grows.
    code.add_set_arg<T>(name, value);
    return name;
}

/// An index within a chunk, in a kernel's source. Iterator adaptors forward it unchanged, so its
/// type tells a frame_iterator that the range has been split.
template <class Index>
struct chunk_index {
    using result_type = cl_uint;

    cl_uint start;
    Index index;

    friend meta_kernel& operator<<(meta_kernel& code, const chunk_index& sum) {
        return code << '(' << add_argument(code, sum.start) << " + (" << sum.index << "))";
    }
};

template <class Index>
inline constexpr bool is_chunk_index = false;
template <class Index>
inline constexpr bool is_chunk_index<chunk_index<Index>> = true;

/// `base + start` for any device iterator, with `start` as a kernel argument. Boost's iterators put
/// it into the source, and so compile a program for each value.
template <class Iterator, class Value = typename std::iterator_traits<Iterator>::value_type>
class chunk_iterator : public boost::iterator_facade<chunk_iterator<Iterator, Value>, Value,
                                                     std::random_access_iterator_tag, Value> {
public:
    // NOLINTNEXTLINE(modernize-pass-by-value): Boost's iterators cannot be moved.
    chunk_iterator(const Iterator& base, std::ptrdiff_t start) : base_{base}, start_{start} {}

    [[nodiscard]] std::ptrdiff_t start() const noexcept { return start_; }

    template <class Index>
    [[nodiscard]] auto operator[](const Index& index) const {
        return base_[chunk_index<Index>{static_cast<cl_uint>(start_), index}];
    }

private:
    friend class boost::iterator_core_access;

    void increment() { ++start_; }
    void decrement() { --start_; }
    void advance(std::ptrdiff_t distance) { start_ += distance; }
    [[nodiscard]] bool equal(const chunk_iterator& other) const { return start_ == other.start_; }
    [[nodiscard]] std::ptrdiff_t distance_to(const chunk_iterator& other) const {
        return other.start_ - start_;
    }

    Iterator base_;
    std::ptrdiff_t start_;
};

/// Returns the chunks of [`first`, `last`), each as a pair of iterators.
template <class Iterator>
[[nodiscard]] auto split_into_chunks(const Iterator& first, const Iterator& last) {
    constexpr std::ptrdiff_t max_chunk_size = 1 << 23;
    std::vector<std::pair<chunk_iterator<Iterator>, chunk_iterator<Iterator>>> chunks;
    for (std::ptrdiff_t start = 0, remaining = std::distance(first, last); remaining > 0;) {
        const std::ptrdiff_t length = std::min(remaining, max_chunk_size);
        chunks.push_back({{first, start}, {first, start + length}});
        start += length;
        remaining -= length;
    }
    return chunks;
}

}  // namespace ferry::detail

/// @cond
template <class Iterator, class Value>
struct boost::compute::is_device_iterator<ferry::detail::chunk_iterator<Iterator, Value>>
    : true_type {};
/// @endcond
