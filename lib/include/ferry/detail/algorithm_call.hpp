#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include <boost/tuple/tuple.hpp>

#include <ferry/detail/frame_iterator.hpp>

namespace ferry::detail {

/// True if `T` is a frame_iterator, or an iterator adaptor that has one as a template argument.
template <class T>
inline constexpr bool wraps_frame_iterator = false;
template <template <class...> class Adaptor, class... Parts>
inline constexpr bool wraps_frame_iterator<Adaptor<Parts...>> =
    (wraps_frame_iterator<Parts> || ...);
template <class Pixel>
inline constexpr bool wraps_frame_iterator<frame_iterator<Pixel>> = true;
/// False for a chunk, so that Boost's algorithm processes it.
template <class Iterator, class Value>
inline constexpr bool wraps_frame_iterator<chunk_iterator<Iterator, Value>> = false;

template <class... Iterators>
concept frame_iterators = (compute::is_device_iterator<Iterators>::value && ...) &&
                          (wraps_frame_iterator<Iterators> || ...);

/// Throws if `count` exceeds `capacity`, the number of pixels from an iterator to the end of
/// `target`.
void require_capacity(const frame& target, std::ptrdiff_t capacity, std::ptrdiff_t count);

/// Collects the frames that one call of an algorithm accesses, and orders the call with their use.
class algorithm_call {
public:
    /// Adds the frames that `first` refers to. Throws if one has fewer than `count` pixels left.
    template <class Iterator>
    algorithm_call& add_range(const Iterator& first, std::ptrdiff_t count, access mode) {
        if constexpr (requires { first.frame(); }) {
            require_capacity(first.frame(), first.remaining(), count);
            frames_.push_back({first.frame(), mode, first.remaining()});
        } else if constexpr (requires { first.get_iterator_tuple(); }) {
            add_range(first.get_iterator_tuple(), count, mode);
        } else if constexpr (requires { first.get_head(); }) {
            add_range(first.get_head(), count, mode).add_range(first.get_tail(), count, mode);
        } else if constexpr (requires { typename Iterator::unary_function; }) {
            add_range(first.base(), count, mode);
        } else if constexpr (requires { first.base(); }) {
            add_range(first.base(), 0, mode);  // A permutation or stride has an unknown extent.
            is_sequential_ = false;
        } else if constexpr (requires { first.get_buffer(); }) {
            buffers_.emplace_back(first.get_buffer(), mode);
        }
        return *this;
    }

    /// Returns the device of the first frame that was added.
    [[nodiscard]] const device& get_device() const { return frames_.front().pixels.device(); }

    /// Returns a buffer of at least `byte_count` bytes, which only run() may use. If
    /// `is_for_readback`, a kernel only writes it, and the host then maps it.
    [[nodiscard]] compute::buffer add_scratch(std::size_t byte_count, bool is_for_readback);

    /// Returns true if the output shares a buffer with an input. If `is_elementwise` is true,
    /// output n depends only on input n, so identical ranges are safe and do not count.
    [[nodiscard]] bool may_overwrite_input(bool is_elementwise) const;

    /// Orders `enqueue` as submit() does, unless the caller is inside submit() already.
    void run(compute::command_queue& queue, const std::function<void()>& enqueue) const;

private:
    struct range {
        frame pixels;
        access mode;
        std::ptrdiff_t remaining;  // The pixels from the iterator to the frame's end.
    };

    std::vector<range> frames_;
    std::vector<std::pair<compute::buffer, access>> buffers_;  // Those of Boost's iterators.
    frame scratch_;
    bool is_sequential_ = true;  // True if no iterator permutes or strides.
};

}  // namespace ferry::detail
