#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include <ferry/detail/algorithm_call.hpp>
#include <ferry/detail/frame_iterator.hpp>

#include "launch/submit_commands.hpp"
#include "memory/access_scope.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

constexpr int max_exact_float_integer = 1 << 24;

/// Returns the name of the C++ pixel type for `mat_type`, for error messages.
std::string get_pixel_type_name(int mat_type) {
    constexpr std::array scalars{"uchar", "char", "ushort", "short", "int", "float", "double"};
    const std::size_t depth = CV_MAT_DEPTH(mat_type);
    const int channels = CV_MAT_CN(mat_type);
    if (depth >= scalars.size()) {
        return "of a depth that Boost.Compute lacks";
    }
    if (channels == 3) {
        return std::format("ferry::packed_{}3", scalars[depth]);
    }
    return std::format("compute::{}{}_", scalars[depth],
                       channels == 1 ? "" : std::to_string(channels));
}

/// Returns the access to assume for an algorithm that does not declare its use of `target`.
access get_widest_access(const frame& target) {
    return target.kernel_access() == access::read ? access::read : access::read_write;
}

void require_kernel_access(const frame& target, access mode) {
    const access allowed = target.kernel_access();
    if (allowed != access::read_write && allowed != mode) {
        fail("an algorithm cannot {} a {}-only frame", allowed == access::read ? "write" : "read",
             allowed == access::read ? "read" : "write");
    }
}

/// Throws unless an algorithm without an overload in iterators.hpp can run on `source`. Such an
/// algorithm is not split into chunks, and ferry gets no event for its completion.
void require_safe_for_boost_algorithm(const frame& source) {
    if (source.size().area() > max_exact_float_integer) {
        fail(
            "this Boost.Compute algorithm may skip pixels of {}, which has more than 2^24; run it "
            "on regions, or use copy, transform, reduce, transform_reduce, count_if, copy_if or "
            "sort",
            describe_frame(source));
    }
    require_kernel_access(source, get_widest_access(source));
    if (!is_inside_access_scope()) {
        const access_scope scope{source.device().queue(),
                                 {frame_use{&source, get_widest_access(source)}}};
        if (!frame_internals::get_storage(source).external_queues.empty()) {
            fail("{} is shared with a cv::UMat, so this algorithm must run inside submit()",
                 describe_frame(source));
        }
    }
}

bool is_in_buffer(const frame& pixels, const compute::buffer& buffer) {
    auto* const root = frame_internals::get_storage(pixels).root_buffer;
    return buffer.get() == root || (buffer.get() != nullptr &&
                                    buffer.get_info<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT) == root);
}

bool are_same_pixels(const frame& left, const frame& right) {
    const auto get_layout = [](const frame& pixels) {
        return std::tuple{frame_internals::get_buffer(pixels).get(), pixels.offset(),
                          pixels.pitch(), pixels.size(), CV_ELEM_SIZE(pixels.format().mat_type())};
    };
    return get_layout(left) == get_layout(right);
}

}  // namespace

void require_iterable(const frame& source, int mat_type) {
    const std::uintptr_t host = frame_internals::get_storage(source).address;
    if (source.format().is_packed()) {
        fail("{} is packed; iterate over the bytes of frame::plane(0)", describe_frame(source));
    }
    if (source.format().get_plane_count() > 1) {
        fail("{} has several planes; iterate over each frame::plane()", describe_frame(source));
    }
    if (source.format().mat_type() != mat_type) {
        fail("the pixels of {} are {}, not {}", describe_frame(source),
             get_pixel_type_name(source.format().mat_type()), get_pixel_type_name(mat_type));
    }
    if (cv::Size2l{source.size()}.area() > std::numeric_limits<int>::max()) {
        fail("{} has 2^31 pixels or more; iterate over regions", describe_frame(source));
    }
    const std::size_t alignment =
        CV_MAT_CN(mat_type) == 3 ? CV_ELEM_SIZE1(mat_type) : CV_ELEM_SIZE(mat_type);
    if ((host | source.offset() | source.pitch()) % alignment != 0) {
        fail("to be read as {}, the rows of {} must start at multiples of {} bytes",
             get_pixel_type_name(mat_type), describe_frame(source), alignment);
    }
}

void require_same_frame(const frame& left, std::ptrdiff_t left_index, const frame& right,
                        std::ptrdiff_t right_index) {
    if (left.empty() && right.empty()) {
        return;
    }
    if (!share_storage(left, right) || left.offset() != right.offset() ||
        left.size() != right.size()) {
        fail("the iterators belong to different frames or regions");
    }
    if (std::min(left_index, right_index) < 0 ||
        std::max(left_index, right_index) > left.size().area()) {
        fail("an iterator lies outside {}", describe_frame(left));
    }
}

void require_capacity(const frame& target, std::ptrdiff_t capacity, std::ptrdiff_t count) {
    if (count < 0 || count > capacity || capacity > target.size().area()) {
        fail("a range of {} pixels does not fit {} from pixel {}", count, describe_frame(target),
             target.size().area() - capacity);
    }
}

std::pair<std::string, std::string> bind_pixels(meta_kernel& code, const frame& source,
                                                std::ptrdiff_t first, const char* type,
                                                bool is_chunked, algorithm_kernel* owner) {
    if (!is_chunked && owner == nullptr) {
        require_safe_for_boost_algorithm(source);
    }
    mark_exported(frame_internals::get_storage(source));

    const std::size_t row_byte_count = get_row_bytes(source.format(), source.size(), 0);
    // For an index below 2^31, `index * factor >> shift` equals `index / width`, and is faster.
    const cl_ulong width = source.size().width;
    const cl_ulong shift = 31 + std::bit_width(width - 1);
    const cl_ulong factor = divide_up(cl_ulong{1} << shift, width);
    const compute::ulong8_ layout_values(source.offset(), first, factor, shift,
                                         source.pitch() - row_byte_count, 0, 0, 0);
    const cl_mem& buffer = frame_internals::get_buffer(source).get();
    const std::string layout =
        owner != nullptr ? owner->add_parameter(layout_values) : add_argument(code, layout_values);
    const std::string bytes = owner != nullptr ? owner->add_parameter(buffer) : layout + "_bytes";
    if (owner == nullptr) {
        code.set_arg<cl_mem>(code.add_arg<cl_uchar*>(compute::memory_object::global_memory, bytes),
                             buffer);
        add_locate_function(code);
    }

    const bool is_padded = source.pitch() != row_byte_count && source.size().height > 1;
    // The pointer to a read-only frame is const, so a kernel that writes to it fails to compile.
    return {std::format("(*({0} global {1}*)({2} + ferry_locate({3}, sizeof({1}), {4}, ",
                        source.kernel_access() == access::read ? "const" : "", type, bytes, layout,
                        is_padded),
            ")))"};
}

compute::buffer algorithm_call::add_scratch(std::size_t byte_count, bool is_for_readback) {
    // A pooled buffer may have pending commands, and run() cannot wait for those inside submit().
    if (is_inside_access_scope()) {
        return call_opencl("allocating an algorithm's scratch memory",
                           [&] { return compute::buffer{get_device().context(), byte_count}; });
    }
    const cv::Size size{static_cast<int>(byte_count), 1};
    scratch_ = is_for_readback
                   ? frame_internals::allocate_for_readback(get_device(), format::mono8, size)
                   : frame{get_device(), format::mono8, size};
    return frame_internals::get_buffer(scratch_);
}

bool algorithm_call::may_overwrite_input(bool is_elementwise) const {
    return std::ranges::any_of(frames_, [&](const range& left) {
        const auto overlaps_frame = [&](const range& right) {
            const bool in_place = is_elementwise && is_sequential_ &&
                                  left.remaining == right.remaining &&
                                  are_same_pixels(left.pixels, right.pixels);
            return left.mode != right.mode && may_overlap(left.pixels, right.pixels) && !in_place;
        };
        const auto overlaps_buffer = [&](const auto& right) {
            return left.mode != right.second && is_in_buffer(left.pixels, right.first);
        };
        return std::ranges::any_of(frames_, overlaps_frame) ||
               std::ranges::any_of(buffers_, overlaps_buffer);
    });
}

void algorithm_call::run(compute::command_queue& queue,
                         const std::function<void()>& enqueue) const {
    std::vector<frame_use> uses;
    for (const auto& [target, mode, remaining] : frames_) {
        require_kernel_access(target, mode);
        // A range may cover only a part of its frame, so a write must preserve the other pixels.
        uses.push_back({&target, mode == access::read ? mode : access::read_write});
    }
    if (!scratch_.empty()) {
        uses.push_back({&scratch_, access::read_write});
    }
    if (is_inside_access_scope()) {
        call_opencl("running an algorithm", enqueue);
    } else {
        submit_commands(queue, uses, enqueue, false);
    }
}

}  // namespace ferry::detail
