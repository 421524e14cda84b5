#include "interop/opencv_context.hpp"

#include <opencv2/core/ocl.hpp>

#include <ferry/umat.hpp>

#include "runtime/device_state.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {
namespace {

using execution_context = cv::ocl::OpenCLExecutionContext;

bool uses_device(const execution_context& opencv, const detail::device_state& device) {
    return !opencv.empty() && opencv.getContext().ptr() == device.context.get() &&
           opencv.getDevice().ptr() == device.info.id.id();
}

compute::command_queue get_queue(const execution_context& opencv) {
    return compute::command_queue{static_cast<cl_command_queue>(opencv.getQueue().ptr())};
}

/// The OpenCV execution context of a device. All threads that attach share it and its queue, so a
/// frame that has registered that queue stays ordered with all of them.
struct opencv_context_service {
    explicit opencv_context_service(const detail::device_state& device)
        : opencv{execution_context::getCurrentRef()} {
        const cv::ocl::Context context = cv::ocl::Context::fromHandle(device.context.get());
        // OpenCV accepts only the cv::ocl::Device object that belongs to `context`.
        for (std::size_t index = 0; index < context.ndevices(); ++index) {
            if (!uses_device(opencv, device) &&
                context.device(index).ptr() == device.info.id.id()) {
                opencv = execution_context::create(context, context.device(index));
            }
        }
    }

    execution_context opencv;
};

}  // namespace

void attach_opencv(const ferry::device& device) {
    if (!cv::ocl::haveOpenCL()) {
        detail::fail("OpenCV was built without OpenCL, or has it disabled");
    }
    try {
        device.state().get_service<opencv_context_service>().opencv.bind();
        cv::ocl::setUseOpenCL(true);
    } catch (const cv::Exception& cause) {
        detail::fail("OpenCV cannot use {}: {}", device.name(), cause.err);
    }
}

device device_from_opencv(const device_options& options) {
    if (!cv::ocl::useOpenCL() || execution_context::getCurrent().empty()) {
        detail::fail(
            "OpenCV uses no OpenCL device in this thread; open a ferry::device and call "
            "attach_opencv()");
    }
    const device adopted{get_queue(execution_context::getCurrent()), options};
    attach_opencv(adopted);
    return adopted;
}

compute::command_queue detail::get_opencv_queue(const ferry::device& device) {
    const execution_context& opencv = execution_context::getCurrentRef();
    if (!uses_device(opencv, device.state())) {
        fail("OpenCV has {} OpenCL context in this thread; call attach_opencv() for {} first",
             opencv.empty() ? "no" : "another", device.name());
    }
    compute::command_queue queue = get_queue(opencv);
    require_in_order(queue);
    return queue;
}

}  // namespace ferry
