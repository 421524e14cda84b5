#pragma once

/// @file
/// Compilation and launching of the caller's OpenCL kernels on frames.

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <ferry/frame.hpp>

namespace ferry {

namespace detail {
struct kernel_internals;
}  // namespace detail

/// The two-dimensional range of a kernel launch.
struct grid {
    /// The global size in work-items. It must not be empty.
    cv::Size items;
    /// The work-group size. If it is empty, ferry selects a size that divides `items`. Otherwise
    /// `items` is rounded up to a multiple of it, and the kernel must ignore the excess work-items.
    cv::Size group{};
};

/// One argument of a kernel launch. It refers to the object from which it was constructed, which
/// must stay alive until the launch returns.
struct argument {
    /// The category of an argument, which is checked against the kernel's parameter.
    enum class kind : std::uint8_t {
        integer,        ///< An integer scalar.
        floating,       ///< A floating-point scalar.
        other_value,    ///< A vector or struct, passed by value.
        memory_object,  ///< A buffer or image that ferry does not track.
        pointer,        ///< The buffer of a frame, without offset and pitch.
        frame,          ///< The buffer, offset and pitch of a frame.
    };

    /// Passes a frame as three parameters: `global T* data, ulong offset, ulong pitch`, with
    /// `offset` and `pitch` in bytes. Pass a frame with several planes as one frame::plane() each.
    argument(frame_use image) : type{kind::frame}, use{image} {}

    /// Passes the caller's own buffer or image. ferry does not order the accesses to `object`.
    argument(const compute::memory_object& object)
        : type{kind::memory_object}, value{std::as_bytes(std::span{&object.get(), 1})} {}

    /// Passes the bytes of a scalar, vector or plain struct.
    template <class T>
        requires std::is_trivially_destructible_v<T> && (!std::is_pointer_v<T>)
    argument(const T& object) : value{std::as_bytes(std::span{&object, 1})} {
        if constexpr (std::is_arithmetic_v<T>) {
            type = std::is_integral_v<T> ? kind::integer : kind::floating;
            is_unsigned = std::is_unsigned_v<T>;
        }
    }

    /// Passes `bytes` by value, for a struct whose layout is known only at run time.
    [[nodiscard]] static argument from_bytes(std::span<const std::byte> bytes) {
        argument result{bytes};
        result.value = bytes;
        return result;
    }

    /// Passes one parameter: a pointer to the start of the frame's buffer, regardless of
    /// frame::offset().
    [[nodiscard]] static argument pointer_to(frame_use image) {
        argument result{image};
        result.type = kind::pointer;
        return result;
    }

    kind type = kind::other_value;     ///< The category.
    bool is_unsigned = false;          ///< True for an unsigned kind::integer.
    std::span<const std::byte> value;  ///< The bytes for `clSetKernelArg`. Empty for a frame.
    frame_use use{};  ///< The frame and its access mode, for kind::frame and kind::pointer.
    /// The OpenCL name of the scalar type if the argument is a `constants` object, otherwise empty.
    std::string_view constant_type;
};

/// An OpenCL kernel whose launches are ordered with the other operations on their frames. Copies
/// share the kernel.
class kernel {
public:
    /// Creates the kernel `name` from the OpenCL C in `source`.
    ///
    /// Blocks while the program is compiled, unless `device` has cached one for the same `source`
    /// and `build_options`. Threads that need the same program compile it once, and they do not
    /// delay threads that need other programs, unless the driver does. If compilation fails, throws
    /// a device_error whose message contains the build log. If `source` has no kernel `name`, the
    /// message lists the kernels that it has.
    kernel(const ferry::device& device, std::string_view source, const std::string& name,
           const std::string& build_options = {});

    /// Enqueues the kernel on device::queue() without blocking, as in
    /// `invert({image.size()}, reads(image), writes(result), 255)`.
    ///
    /// Throws unless `arguments` match the kernel's parameters and each frame's
    /// frame::kernel_access() allows its use. For a mismatch, the message names the types of the
    /// parameter and of the argument. To obtain an event, enqueue a marker afterwards.
    template <class... Arguments>
    void operator()(const grid& range, const Arguments&... arguments) const {
        launch(range, std::array<argument, sizeof...(Arguments)>{arguments...});
    }

    /// Enqueues the kernel like the call operator, with an argument list that is built at run time.
    void launch(const grid& range, std::span<const argument> arguments) const;

private:
    friend struct detail::kernel_internals;
    struct state;
    std::shared_ptr<state> state_;
};

}  // namespace ferry
