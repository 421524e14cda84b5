#include <ferry/transfer.hpp>

#include "memory/access_scope.hpp"
#include "memory/mat_utilities.hpp"
#include "runtime/opencl.hpp"
#include "transfer/transfer_methods.hpp"

namespace ferry {
namespace {

void run_foreign_transfer(detail::foreign_queue& queue, ferry::direction direction,
                          const cv::Mat& image, const frame& device_frame,
                          const transfer_options& options) {
    detail::require_matching_size(image, device_frame);
    detail::call_opencl("waiting for options.after",
                        [&] { detail::wait_for(detail::make_wait_list(options.after)); });
    if (direction == direction::up) {
        queue.upload(image, device_frame);
    } else {
        queue.download(device_frame, image);
    }
}

void run_blocking_transfer(ferry::direction direction, const cv::Mat& image,
                           const frame& device_frame, const transfer_options& options) {
    detail::require_supported_direction(options.via, direction);
    if (detail::foreign_queue* const queue = detail::get_foreign_queue(device_frame)) {
        run_foreign_transfer(*queue, direction, image, device_frame, options);
        return;
    }
    const detail::transfer_request request{direction, image, device_frame};
    detail::call_opencl(direction == direction::up ? "uploading" : "downloading", [&] {
        // Wait before locking the frame: the thread that completes a user event may need it first.
        detail::wait_for(detail::make_wait_list(options.after));
        detail::device_state& device = device_frame.device().state();
        const detail::access_scope scope{request.frame_access,
                                         detail::access_scope::purpose::device_access};
        detail::execute_transfer(device, device.queue, options.via, request);
    });
}

}  // namespace

frame upload(const ferry::device& device, const cv::Mat& image, const transfer_options& options) {
    return upload(device, image, format::of(image.type()), options);
}

frame upload(const ferry::device& device, const cv::Mat& image, const format& pixel_format,
             const transfer_options& options) {
    frame target{device, pixel_format, detail::get_image_size(image, pixel_format)};
    run_blocking_transfer(direction::up, image, target, options);
    return target;
}

void upload(const cv::Mat& image, const frame& target, const transfer_options& options) {
    run_blocking_transfer(direction::up, image, target, options);
}

void download(const frame& source, cv::OutputArray image, const transfer_options& options) {
    run_blocking_transfer(direction::down, detail::prepare_download(source, image), source,
                          options);
}

cv::Mat download(const frame& source, const transfer_options& options) {
    cv::Mat image;
    download(source, image, options);
    return image;
}

}  // namespace ferry
