#include <ferry/borrow.hpp>
#include <ferry/error.hpp>

#include "memory/mat_utilities.hpp"
#include "memory/storage.hpp"
#include "runtime/opencl.hpp"
#include "transfer/mat_binding.hpp"

namespace ferry {

borrowed::borrowed(const ferry::device& device, const cv::Mat& image, access mode)
    : borrowed{device, image, format::of(image.type()), mode} {}

borrowed::borrowed(const ferry::device& device, const cv::Mat& image, const format& pixel_format,
                   access mode) {
    binding_ = detail::call_opencl("binding a cv::Mat to a frame", [&] {
        return std::make_shared<detail::mat_binding>(device, image, pixel_format,
                                                     detail::get_image_size(image, pixel_format),
                                                     mode, detail::binding_mode::blocking);
    });
    // Every copy and view of the frame shares ownership of the binding.
    frame_ = detail::frame_internals::attach_owner(binding_->get_frame(), binding_);
    is_zero_copy_ = binding_->is_zero_copy();
}

borrowed::~borrowed() noexcept(false) {
    const std::exception_ptr exception = binding_ ? binding_->try_release() : nullptr;
    if (exception && !is_error_reported_ &&
        std::uncaught_exceptions() == initial_exception_count_) {
        std::rethrow_exception(exception);
    }
}

void borrowed::give_back() {
    if (!binding_) {
        return;
    }
    try {
        binding_->release();
    } catch (const device_error&) {
        is_error_reported_ = true;
        throw;
    }
}

}  // namespace ferry
