#include "memory/overlap.hpp"

#include <cstdint>

#include "memory/storage.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

struct pitched_range {
    std::size_t start;
    std::size_t pitch;
    std::size_t row_bytes;
    std::size_t row_count;

    [[nodiscard]] std::size_t get_end() const {
        return start + (row_count - 1) * pitch + row_bytes;
    }
};

bool ranges_intersect(const pitched_range& first, const pitched_range& second) {
    if (first.get_end() <= second.start || second.get_end() <= first.start) {
        return false;
    }
    for (std::size_t row = 0; row < first.row_count; ++row) {
        const std::size_t row_start = first.start + row * first.pitch;
        // The first row of `second` that ends after `row_start`.
        const std::size_t second_row_end = second.start + second.row_bytes;
        const std::size_t index =
            row_start < second_row_end ? 0 : (row_start - second_row_end) / second.pitch + 1;
        if (index < second.row_count &&
            second.start + index * second.pitch < row_start + first.row_bytes) {
            return true;
        }
    }
    return false;
}

/// Returns the range of `plane`, with offsets relative to storage::root_buffer, or with addresses.
pitched_range get_range(const frame& image, int plane) {
    const storage& pixels = frame_internals::get_storage(image);
    const std::size_t origin = call_opencl("locating a buffer", [&] {
        return pixels.foreign ? pixels.address
                              : pixels.memory.buffer.get_info<std::size_t>(CL_MEM_OFFSET);
    });
    return {origin + image.offset(plane), image.pitch(plane),
            get_row_bytes(image.format(), image.size(), plane),
            static_cast<std::size_t>(image.format().plane_size(plane, image.size()).height)};
}

pitched_range get_range(const cv::Mat& image) {
    const std::size_t row_bytes = image.total() / image.size[0] * image.elemSize();
    return {reinterpret_cast<std::uintptr_t>(image.data), image.step[0], row_bytes,
            static_cast<std::size_t>(image.size[0])};
}

}  // namespace

bool share_pixels(const frame& first, const frame& second) {
    if (!may_overlap(first, second)) {
        return false;
    }
    for (int first_plane = 0; first_plane < first.format().get_plane_count(); ++first_plane) {
        for (int second_plane = 0; second_plane < second.format().get_plane_count();
             ++second_plane) {
            if (ranges_intersect(get_range(first, first_plane), get_range(second, second_plane))) {
                return true;
            }
        }
    }
    return false;
}

bool share_pixels(const cv::Mat& first, const cv::Mat& second) {
    return !first.empty() && !second.empty() &&
           ranges_intersect(get_range(first), get_range(second));
}

}  // namespace ferry::detail
