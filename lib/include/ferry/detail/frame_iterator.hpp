#pragma once

/// @file
/// The iterator over a frame's pixels. Include ferry/iterators.hpp to use it.

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include <boost/compute/detail/meta_kernel.hpp>
#include <boost/compute/type_traits/is_device_iterator.hpp>
#include <boost/iterator/iterator_facade.hpp>

#include <ferry/detail/algorithm_kernel.hpp>
#include <ferry/detail/chunk_iterator.hpp>
#include <ferry/frame.hpp>

namespace ferry {

/// A pixel of three channels without padding. OpenCL's 3-vectors are padded to four elements.
///
/// In OpenCL C, each alias below is a struct of the same name.
template <class Scalar>
struct packed3 {
    Scalar x;  ///< The first channel.
    Scalar y;  ///< The second channel.
    Scalar z;  ///< The third channel.

    /// Compares all channels.
    bool operator==(const packed3&) const = default;
};

using packed_uchar3 = packed3<cl_uchar>;    ///< Three `uchar` channels.
using packed_char3 = packed3<cl_char>;      ///< Three `char` channels.
using packed_ushort3 = packed3<cl_ushort>;  ///< Three `ushort` channels.
using packed_short3 = packed3<cl_short>;    ///< Three `short` channels.
using packed_int3 = packed3<cl_int>;        ///< Three `int` channels.
using packed_float3 = packed3<cl_float>;    ///< Three `float` channels.
using packed_double3 = packed3<cl_double>;  ///< Three `double` channels.

namespace detail {

template <class Pixel>
constexpr int get_mat_type() {
    if constexpr (std::is_arithmetic_v<Pixel>) {
        return cv::traits::Type<Pixel>::value;
    } else if constexpr (compute::is_vector_type<Pixel>::value) {
        return CV_MAKETYPE(get_mat_type<typename Pixel::scalar_type>(),
                           compute::vector_size<Pixel>::value);
    } else {
        static_assert(std::is_same_v<Pixel, packed3<decltype(Pixel::x)>>);
        return CV_MAKETYPE(get_mat_type<decltype(Pixel::x)>(), 3);
    }
}

/// Throws unless Boost.Compute can address the frame as pixels of that cv::Mat type.
void require_iterable(const frame& source, int mat_type);

/// Adds `source` to the arguments of `code`. Returns a prefix and a suffix that, around an index
/// expression, denote pixel `first + index`. `owner` is `code` if that is an algorithm_kernel, and
/// otherwise null. If it is null and `is_chunked` is false, the caller is one of Boost's
/// algorithms, and this throws if that would be unsafe on `source`.
[[nodiscard]] std::pair<std::string, std::string> bind_pixels(meta_kernel& code,
                                                              const frame& source,
                                                              std::ptrdiff_t first,
                                                              const char* type, bool is_chunked,
                                                              algorithm_kernel* owner);

/// `iterator[index]` in a kernel's source.
template <class Pixel, class Index>
struct pixel_expression {
    using result_type = Pixel;

    frame source;
    std::ptrdiff_t first;
    Index index;

    friend meta_kernel& operator<<(meta_kernel& code, const pixel_expression& pixel) {
        code.inject_type<Pixel>();
        algorithm_kernel* owner = nullptr;
        if constexpr (std::is_same_v<Index, algorithm_index>) {
            owner = pixel.index.kernel;
        }
        const auto [prefix, suffix] =
            bind_pixels(code, pixel.source, pixel.first, compute::type_name<Pixel>(),
                        is_chunk_index<Index>, owner);
        return code << prefix << pixel.index << suffix;
    }
};

}  // namespace detail

/// A Boost.Compute iterator over a frame's pixels in row-major order, which skips row padding. It
/// keeps the frame alive.
///
/// Only kernels can dereference it. It has no `get_buffer()`, so algorithms that assume contiguous
/// pixels do not compile.
template <class Pixel>
class frame_iterator : public boost::iterator_facade<frame_iterator<Pixel>, Pixel,
                                                     std::random_access_iterator_tag, Pixel> {
public:
    /// Constructs an iterator without a frame.
    frame_iterator() = default;

    /// Points to the first pixel. Throws if `source` has several planes, or pixels of another type.
    explicit frame_iterator(ferry::frame source) : frame_{std::move(source)} {
        detail::require_iterable(frame_, detail::get_mat_type<Pixel>());
    }

    /// Returns the frame that it iterates over.
    [[nodiscard]] const ferry::frame& frame() const noexcept { return frame_; }

    /// Returns the column and row of the current pixel.
    [[nodiscard]] cv::Point position() const noexcept {
        const int width = frame_.size().width;
        return {static_cast<int>(index_ % width), static_cast<int>(index_ / width)};
    }

    /// Returns the number of pixels from the current one to the frame's end.
    [[nodiscard]] std::ptrdiff_t remaining() const noexcept {
        return frame_.size().area() - index_;
    }

    /// Returns the kernel expression for the pixel at offset `index`. Boost.Compute calls this.
    template <class Index>
    [[nodiscard]] detail::pixel_expression<Pixel, Index> operator[](const Index& index) const {
        return {frame_, index_, index};
    }

private:
    friend class boost::iterator_core_access;

    void increment() { ++index_; }
    void decrement() { --index_; }
    void advance(std::ptrdiff_t distance) { index_ += distance; }
    [[nodiscard]] bool equal(const frame_iterator& other) const { return distance_to(other) == 0; }
    [[nodiscard]] std::ptrdiff_t distance_to(const frame_iterator& other) const;

    ferry::frame frame_;
    std::ptrdiff_t index_ = 0;
};

namespace detail {
/// Throws unless `left` and `right` view the same pixels, and neither index is past their end.
void require_same_frame(const frame& left, std::ptrdiff_t left_index, const frame& right,
                        std::ptrdiff_t right_index);
}  // namespace detail

template <class Pixel>
std::ptrdiff_t frame_iterator<Pixel>::distance_to(const frame_iterator& other) const {
    detail::require_same_frame(frame_, index_, other.frame_, other.index_);
    return other.index_ - index_;
}

/// The pixels of a frame, a region or a plane: `const auto [first, last] = pixels<float>(depth)`.
template <class Pixel>
struct pixel_range {
    frame_iterator<Pixel> first;  ///< The first pixel.
    frame_iterator<Pixel> last;   ///< One past the last pixel.

    /// Returns `first`.
    [[nodiscard]] frame_iterator<Pixel> begin() const { return first; }
    /// Returns `last`.
    [[nodiscard]] frame_iterator<Pixel> end() const { return last; }
};

/// Returns the range of all pixels of `source`. `Pixel` is a scalar, a Boost.Compute vector of two
/// or four elements, or a packed3.
template <class Pixel>
[[nodiscard]] pixel_range<Pixel> pixels(const frame& source) {
    const frame_iterator<Pixel> first{source};
    return {first, first + first.remaining()};
}

}  // namespace ferry

/// @cond
namespace boost::compute {

template <class Pixel>
struct is_device_iterator<ferry::frame_iterator<Pixel>> : true_type {};

template <class Scalar>
struct detail::type_name_trait<ferry::packed3<Scalar>> {
    static const char* value() {
        static const std::string name = std::string{"packed_"} + type_name<Scalar>() + '3';
        return name.c_str();
    }
};

template <class Scalar>
struct detail::inject_type_impl<ferry::packed3<Scalar>> {
    void operator()(meta_kernel& code) const {
        using pixel = ferry::packed3<Scalar>;
        code.add_type_declaration<pixel>("typedef struct { " + code.type<Scalar>() +
                                         " x, y, z; } " + type_name<pixel>() + ";\n");
    }
};

}  // namespace boost::compute
/// @endcond
