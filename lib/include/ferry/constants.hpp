#pragma once

/// @file
/// Small matrices as kernel arguments, in constant memory or by value.
///
/// Both forms are row-major, like `cv::Matx`. The first row of a 4x4 matrix `m` is `m.s0123` in a
/// `float16`, and `m[0]` to `m[3]` in constant memory.

#include <cstddef>
#include <memory>
#include <span>

#include <boost/compute/kernel.hpp>  // For the vector types, whose header is not self-contained.
#include <boost/compute/type_traits/type_name.hpp>
#include <opencv2/core/matx.hpp>

#include <ferry/kernel.hpp>

/// @cond
// Including the iterator's header would add 0.5 s of compile time to every user of ferry.hpp.
namespace boost::compute {
template <class T>
class constant_buffer_iterator;
}
/// @endcond

namespace ferry {

namespace detail {

/// The type-erased implementation of `constants`: a device buffer and its copy on the host.
class constant_buffer {
public:
    constant_buffer(const ferry::device& device, std::size_t element_count,
                    std::size_t element_bytes);

    void write_elements(std::size_t first_index, std::span<const std::byte> bytes);
    void read_element(std::size_t index, std::span<std::byte> bytes) const;

    [[nodiscard]] std::size_t size() const noexcept;
    [[nodiscard]] const frame& get_frame() const noexcept;

private:
    struct state;
    std::shared_ptr<state> state_;
};

}  // namespace detail

/// One `cv::Matx`, or a small array of them, in a device's `__constant` memory. Copies share the
/// buffer.
///
/// As an argument of a ferry::kernel it sets one parameter, such as `constant float*` or
/// `constant float16*`. The values are packed, so the padded type `float3` is rejected.
template <class Matrix>
class constants {
public:
    /// The element type of `Matrix`.
    using scalar = typename Matrix::value_type;
    /// An input iterator over the scalars, for Boost.Compute's algorithms.
    using iterator = compute::constant_buffer_iterator<scalar>;
    static_assert(sizeof(Matrix) == sizeof(Matrix::val), "Matrix must be a cv::Matx or cv::Vec");

    /// Copies `values` to `device`. Throws if `values` is empty or exceeds the device's constant
    /// memory, of which OpenCL guarantees 64 KiB.
    constants(const ferry::device& device, std::span<const Matrix> values)
        : buffer_{device, values.size(), sizeof(Matrix)} {
        update(values);
    }
    /// Copies the single matrix `value` to `device`.
    constants(const ferry::device& device, const Matrix& value)
        : constants{device, std::span{&value, 1}} {}

    /// Replaces the matrices from `first_index` on with `values`, which are copied before the call
    /// returns. Does not block. Commands that are already enqueued see the old values, and later
    /// commands the new ones. Throws if the range exceeds size().
    void update(std::span<const Matrix> values, std::size_t first_index = 0) {
        buffer_.write_elements(first_index, std::as_bytes(values));
    }
    /// Replaces the single matrix at `index` with `value`, in the same manner.
    void update(const Matrix& value, std::size_t index = 0) { update(std::span{&value, 1}, index); }

    /// Returns the latest value at `index`, from a copy on the host. Throws if `index` is out of
    /// range.
    [[nodiscard]] Matrix at(std::size_t index = 0) const {
        Matrix value;
        buffer_.read_element(index, std::as_writable_bytes(std::span{value.val}));
        return value;
    }

    /// Returns the number of matrices.
    [[nodiscard]] std::size_t size() const noexcept { return buffer_.size(); }

    /// Returns an iterator to the first scalar. It needs `<ferry/iterators.hpp>`.
    ///
    /// Use it as input to Boost.Compute's algorithms on device::queue(), or on another queue inside
    /// submit(). It stays valid through updates and moves, while any copy of this object exists.
    /// Boost.Compute reads the wrong element when it is dereferenced on the host, so use at().
    [[nodiscard]] iterator begin() const { return {buffer(), 0}; }
    /// Returns the iterator past the last scalar. See begin().
    [[nodiscard]] iterator end() const { return {buffer(), size() * std::size(Matrix{}.val)}; }

    /// Returns the buffer, for a kernel that is launched without ferry. It is exactly as large as
    /// the values. Only update() may write to it.
    [[nodiscard]] const compute::buffer& buffer() const { return buffer_.get_frame().buffer(); }

    /// Converts to an argument of a ferry::kernel.
    operator argument() const {
        argument pointer = argument::pointer_to(reads(*this));
        pointer.constant_type = compute::type_name<scalar>();
        return pointer;
    }

    /// Declares to submit() that the caller's commands read `source`.
    friend frame_use reads(const constants& source) { return reads(source.buffer_.get_frame()); }

private:
    detail::constant_buffer buffer_;
};

/// Converts `matrix` to a `float16` kernel argument. This is the cheapest way to pass a matrix that
/// changes with every frame, since nothing but the launch is enqueued.
[[nodiscard]] compute::float16_ as_float16(const cv::Matx44f& matrix) noexcept;

/// Converts `matrix` to a `double16` kernel argument. Throws if `device` does not support `double`.
[[nodiscard]] compute::double16_ as_double16(const ferry::device& device,
                                             const cv::Matx44d& matrix);

}  // namespace ferry
