#include "copy/baselines.hpp"

#include <array>
#include <iterator>

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/image/image2d.hpp>
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

#include <ferry/umat.hpp>

namespace ferry::apps {
namespace {

/// The slowest baselines run only below this size. They would take seconds above it, and
/// Boost.Compute may then convert with a kernel that can skip the last elements.
constexpr std::size_t slow_baseline_byte_limit = std::size_t{50} << 20U;

/// Returns a view of `mat` with one CV_8U element per byte.
cv::Mat view_as_bytes(const cv::Mat& mat) {
    return {mat.rows, mat.cols * static_cast<int>(mat.elemSize()), CV_8U, mat.data, mat.step};
}

/// `get_begin` returns the host iterator that compute::copy uses for a cv::Mat of bytes.
void add_compute_copy(transfer_benchmark& suite, const buffer_rings& memory, std::string_view name,
                      const ring<cv::Mat>& mats, auto get_begin) {
    const auto length = static_cast<std::ptrdiff_t>(memory.byte_count);
    compute::command_queue& queue = memory.device.queue();
    const auto write = [=, &queue](const cv::Mat& source, const compute::buffer& target) {
        cv::Mat bytes = view_as_bytes(source);
        compute::copy(get_begin(bytes), std::next(get_begin(bytes), length),
                      compute::make_buffer_iterator<uchar>(target), queue);
    };
    const auto read = [=, &queue](const compute::buffer& source, const cv::Mat& target) {
        cv::Mat bytes = view_as_bytes(target);
        const auto first = compute::make_buffer_iterator<uchar>(source);
        compute::copy(first, first + length, get_begin(bytes), queue);
    };
    suite.add_both_directions(name, mats, memory.buffers, write, read);
}

void add_read_write(transfer_benchmark& suite, const buffer_rings& memory, std::string_view name,
                    const ring<cv::Mat>& mats) {
    const auto write = [&memory](const cv::Mat& source, const compute::buffer& target) {
        memory.device.queue().enqueue_write_buffer(target, 0, memory.byte_count, source.data);
    };
    const auto read = [&memory](const compute::buffer& source, const cv::Mat& target) {
        memory.device.queue().enqueue_read_buffer(source, 0, memory.byte_count, target.data);
    };
    suite.add_both_directions(name, mats, memory.buffers, write, read);
}

void add_read_write_rect(transfer_benchmark& suite, const buffer_rings& memory) {
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{memory.row_bytes,
                                            static_cast<std::size_t>(memory.image.rows), 1};
    compute::command_queue& queue = memory.device.queue();
    const auto write = [=, &queue](const cv::Mat& source, const compute::buffer& target) {
        queue.enqueue_write_buffer_rect(target, origin.data(), origin.data(), region.data(),
                                        region[0], 0, source.step, 0, source.data);
    };
    const auto read = [=, &queue](const compute::buffer& source, const cv::Mat& target) {
        queue.enqueue_read_buffer_rect(source, origin.data(), origin.data(), region.data(),
                                       region[0], 0, target.step, 0, target.data);
    };
    suite.add_both_directions(row_name::read_write_rect, memory.regions, memory.buffers, write,
                              read);
}

/// The slots are CL_MEM_ALLOC_HOST_PTR buffers that stay mapped for the lifetime of the ring.
ring<cv::Mat> make_pinned_ring(const buffer_rings& memory) {
    const auto mappings = std::make_shared<std::vector<std::shared_ptr<void>>>();
    compute::command_queue& queue = memory.device.queue();
    ring<cv::Mat> pinned = memory.make_mat_ring([&] {
        const compute::buffer buffer{memory.device.context(), memory.byte_count,
                                     CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR};
        void* data =
            queue.enqueue_map_buffer(buffer, CL_MAP_READ | CL_MAP_WRITE, 0, memory.byte_count);
        mappings->emplace_back(data, [queue, buffer](void* mapped) {
            clEnqueueUnmapMemObject(queue, buffer.get(), mapped, 0, nullptr, nullptr);
            clFinish(queue);
        });
        return cv::Mat(memory.image.size(), memory.image.type(), data);
    });
    // A cv::Mat does not own external data, so the ring's handle takes ownership of the mappings.
    pinned.slots = {pinned.slots.get(), [slots = pinned.slots, mappings](auto*) {}};
    return pinned;
}

}  // namespace

void add_compute_copies(transfer_benchmark& suite, const buffer_rings& memory) {
    add_compute_copy(suite, memory, row_name::compute_copy, memory.mats,
                     [](cv::Mat& bytes) { return bytes.data; });
    if (memory.byte_count < slow_baseline_byte_limit) {
        // Converting from signed to unsigned preserves the bytes, so the same verification applies.
        add_compute_copy(suite, memory, row_name::converting, memory.mats,
                         [](cv::Mat& bytes) { return bytes.ptr<schar>(); });
        add_compute_copy(suite, memory, row_name::non_contiguous, memory.regions,
                         [](cv::Mat& bytes) { return bytes.begin<uchar>(); });
    }
}

void add_queue_transfers(transfer_benchmark& suite, const buffer_rings& memory) {
    add_read_write(suite, memory, row_name::read_write, memory.mats);
    add_read_write_rect(suite, memory);
    add_read_write(suite, memory, row_name::raw_pinned, make_pinned_ring(memory));
}

void add_umat_transfers(transfer_benchmark& suite, const buffer_rings& memory) {
    if (!cv::ocl::haveOpenCL()) {
        return;
    }
    attach_opencv(memory.device);
    const auto write = [](const cv::Mat& pixels, cv::UMat& target) {
        pixels.copyTo(target);
        cv::ocl::finish();  // OpenCV has its own queue.
    };
    const auto read = [](const cv::UMat& source, const cv::Mat& target) { source.copyTo(target); };
    const auto umats = memory.make_ring<cv::UMat>([] { return cv::UMat{}; }, write, read);
    suite.add_both_directions(row_name::umat, memory.mats, umats, write, read);
    if (memory.byte_count < slow_baseline_byte_limit) {
        suite.add_both_directions(row_name::umat_region, memory.regions, umats, write, read);
    }
}

void add_image2d_transfers(transfer_benchmark& suite, const buffer_rings& memory) {
    // No image format has three 8-bit channels, so a row is stored as texels of 4 bytes or 1 byte.
    const bool use_rgba = memory.row_bytes % 4 == 0;
    const compute::image_format texel_format(use_rgba ? CL_RGBA : CL_R, CL_UNSIGNED_INT8);
    const std::size_t width = use_rgba ? memory.row_bytes / 4 : memory.row_bytes;
    const auto height = static_cast<std::size_t>(memory.image.rows);
    const compute::device& device = memory.device.info().id;
    if (!device.get_info<CL_DEVICE_IMAGE_SUPPORT>() ||
        width > device.get_info<CL_DEVICE_IMAGE2D_MAX_WIDTH>() ||
        height > device.get_info<CL_DEVICE_IMAGE2D_MAX_HEIGHT>() ||
        !compute::image2d::is_supported_format(texel_format, memory.device.context())) {
        return;
    }
    compute::command_queue& queue = memory.device.queue();
    const auto write = [&queue](const cv::Mat& pixels, compute::image2d& target) {
        queue.enqueue_write_image(target, target.origin(), target.size(), pixels.data);
    };
    const auto read = [&queue](const compute::image2d& source, const cv::Mat& target) {
        queue.enqueue_read_image(source, source.origin(), source.size(), target.data);
    };
    const auto images = memory.make_ring<compute::image2d>(
        [&] { return compute::image2d{memory.device.context(), width, height, texel_format}; },
        write, read);
    suite.add_both_directions("image2d", memory.mats, images, write, read);
}

void run_on_copied_buffer(const buffer_rings& memory, std::size_t slot,
                          const invert_kernel& invert) {
    const auto length = static_cast<std::ptrdiff_t>(memory.byte_count);
    uchar* host = memory.mats[slot].data;
    const auto first = compute::make_buffer_iterator<uchar>(memory.buffers[slot]);
    compute::copy(host, std::next(host, length), first, memory.device.queue());
    invert(memory.buffers[slot], cl_ulong{0}, cl_ulong{memory.row_bytes});
    compute::copy(first, first + length, host, memory.device.queue());
}

}  // namespace ferry::apps
