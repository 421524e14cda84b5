#include <atomic>
#include <memory>
#include <mutex>

#include <opencv2/core/ocl.hpp>

#include <ferry/umat.hpp>

#include "interop/opencv_context.hpp"
#include "memory/access_scope.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {
namespace {

using detail::fail;
using internals = detail::frame_internals;

/// Keeps a cv::UMatData consistent while ferry uses its buffer. OpenCV may hold a second copy of
/// the pixels on the host, and either copy may be stale.
class umat_user final : public detail::external_user {
public:
    explicit umat_user(cv::UMatData* umat_data) : umat_data_{umat_data} {}

    void synchronize_before_access(bool writes) override {
        const std::scoped_lock lock{mutex_};
        if (umat_data_ == nullptr || umat_data_->urefcount == 0) {
            return;
        }
        if (umat_data_->refcount > 0) {
            fail("the cv::UMat is mapped: first destroy every cv::Mat taken from it");
        }
        if (umat_data_->deviceCopyObsolete()) {
            const cv::ocl::OpenCLExecutionContextScope context_scope{opencv_};
            umat_data_->currAllocator->unmap(umat_data_);
        }
        if (writes) {
            umat_data_->markHostCopyObsolete(true);
        }
    }

    void detach() {
        const std::scoped_lock lock{mutex_};
        umat_data_ = nullptr;
    }

private:
    std::mutex mutex_;
    cv::UMatData* umat_data_;
    cv::ocl::OpenCLExecutionContext opencv_ = cv::ocl::OpenCLExecutionContext::getCurrentRef();
};

/// Keeps a frame alive for as long as the cv::UMat that wraps it.
struct frame_reference {
    frame_reference(frame source, cv::UMatData* umat_data)
        : shared_frame{std::move(source)}, user{std::make_shared<umat_user>(umat_data)} {}
    frame_reference(const frame_reference&) = delete;
    frame_reference& operator=(const frame_reference&) = delete;
    ~frame_reference() { user->detach(); }

    frame shared_frame;
    std::shared_ptr<umat_user> user;
};

/// Drops a reference from a driver's thread, as OpenCV's kernels do: if it was the last, OpenCV
/// frees the buffer at its next allocation.
void CL_CALLBACK release_umat_data(cl_event /*done*/, cl_int /*status*/, void* user_data) {
    auto* const umat_data = static_cast<cv::UMatData*>(user_data);
    if (--std::atomic_ref{umat_data->urefcount} == 0) {
        umat_data->flags |= cv::UMatData::ASYNC_CLEANUP;
        umat_data->currAllocator->deallocate(umat_data);
    }
}

/// Keeps a cv::UMat alive for as long as the frame that wraps it. The buffer returns to OpenCV's
/// pool only after ferry's commands on it have completed.
struct umat_reference : frame_reference {
    umat_reference(frame wrapped, const cv::UMat& source)
        : frame_reference{std::move(wrapped), source.u}, image{source} {}

    ~umat_reference() {
        try {
            // A wrapped buffer is marked as exported, so this queue waits for all commands on it.
            compute::command_queue& queue = shared_frame.device().queue();
            compute::event marker = queue.enqueue_marker();
            // A cv::UMat from Mat::getUMat() must be released before its cv::Mat, so that blocks.
            if (!image.u->tempUMat()) {
                image.addref();
                if (clSetEventCallback(marker.get(), CL_COMPLETE, release_umat_data, image.u) ==
                    CL_SUCCESS) {
                    queue.flush();
                    return;
                }
                --std::atomic_ref{image.u->urefcount};
            }
            marker.wait();
        } catch (const compute::opencl_error&) {  // NOLINT(bugprone-empty-catch)
            // The commands have failed, so they no longer use the buffer.
        }
    }

    cv::UMat image;
};

void require_umat_layout(const frame& source) {
    const format& pixel_format = source.format();
    const std::size_t row_byte_count = detail::get_row_bytes(pixel_format, source.size(), 0);
    const std::size_t pixel_byte_count = CV_ELEM_SIZE(pixel_format.mat_type());
    // OpenCV derives an ROI's origin from its offset, and uses aligned vector loads.
    const std::size_t column_offset = source.offset() % source.pitch();
    if (column_offset % pixel_byte_count != 0 || column_offset + row_byte_count > source.pitch() ||
        (CV_MAT_CN(pixel_format.mat_type()) != 3 && source.pitch() % pixel_byte_count != 0)) {
        fail(
            "{} with offset {} and pitch {} is not a rectangle of an image that OpenCV can address",
            detail::describe_frame(source), source.offset(), source.pitch());
    }
    if (!detail::are_planes_stacked(source)) {
        fail("the planes of {} do not stack into one cv::UMat; use frame::plane()",
             detail::describe_frame(source));
    }
    if (internals::get_storage(source).image_end > std::numeric_limits<int>::max()) {
        fail("{} lies in an image of 2 GiB or more, which OpenCV's kernels cannot address",
             detail::describe_frame(source));
    }
}

cv::UMat make_umat_header(const frame& source) {
    const cv::Size size = source.format().mat_size(source.size());
    const std::size_t row_byte_count =
        static_cast<std::size_t>(size.width) * CV_ELEM_SIZE(source.format().mat_type());
    cv::UMat image;
    cv::ocl::convertFromBuffer(internals::get_buffer(source).get(), row_byte_count, size.height,
                               size.width, source.format().mat_type(), image);
    image.step[0] = source.pitch();  // convertFromBuffer() ignores the step that it is given.
    image.offset = source.offset();
    // Otherwise OpenCV's filters would treat the rest of a larger buffer as further rows.
    image.u->size = internals::get_storage(source).image_end;
    cv::Size parent_size;
    cv::Point roi_origin;
    image.locateROI(parent_size, roi_origin);
    if (parent_size != size) {
        image.flags |= cv::UMat::SUBMATRIX_FLAG;
    }
    image.updateContinuityFlag();
    return image;
}

}  // namespace

cv::UMat as_umat(const frame& source) {
    return detail::call_opencl("sharing a frame with OpenCV", [&] {
        const compute::command_queue queue = detail::get_opencv_queue(source.device());
        if (source.kernel_access() != access::read_write) {
            fail("a cv::UMat can be read and written, but {} is {}-only",
                 detail::describe_frame(source),
                 source.kernel_access() == access::read ? "read" : "write");
        }
        require_umat_layout(source);
        cv::UMat image = make_umat_header(source);
        const auto memory_owner = std::make_shared<frame_reference>(source, image.u);
        image.u->allocatorContext = memory_owner;  // Unused for a buffer that is not OpenCV's own.
        detail::register_external_user(source, queue, memory_owner->user);
        return image;
    });
}

frame as_frame(const ferry::device& device, const cv::UMat& image) {
    return as_frame(device, image, format::of(image.type()));
}

frame as_frame(const ferry::device& device, const cv::UMat& image, const format& pixel_format) {
    return detail::call_opencl("sharing a cv::UMat with ferry", [&] {
        const compute::command_queue queue = detail::get_opencv_queue(device);
        if (image.empty() || image.dims != 2) {
            fail("the cv::UMat is empty or does not have two dimensions");
        }
        if (image.u->handle == nullptr) {
            fail("the cv::UMat is in host memory; create it after attach_opencv()");
        }
        const compute::buffer buffer{static_cast<cl_mem>(image.u->handle)};
        if (buffer.get_context() != device.context()) {
            fail("the cv::UMat belongs to another context; create it after attach_opencv()");
        }
        const frame wrapped = frame{device, buffer, format::of(image.type()), image.size(),
                                    plane_placement{image.offset, image.step[0]}}
                                  .as(pixel_format);
        const auto memory_owner = std::make_shared<umat_reference>(wrapped, image);
        memory_owner->user->synchronize_before_access(false);
        detail::register_external_user(wrapped, queue, memory_owner->user);
        return internals::attach_owner(wrapped, memory_owner);
    });
}

}  // namespace ferry
