#include "execution/stream/in_flight_frame.hpp"

#include <algorithm>
#include <format>

#include <ferry/host_memory.hpp>

#include "runtime/opencl.hpp"

namespace ferry::detail {

cv::Mat allocate_stream_image(const ferry::device& device, const image_spec& spec) {
    cv::Mat image = host_mat(device);
    image.create(spec.format.mat_size(spec.size), spec.format.mat_type());
    return image;
}

in_flight_frame::in_flight_frame(input_image_list input_images, ticket metadata,
                                 std::function<void()> on_free)
    : input_images_{std::move(input_images)},
      on_free_{std::move(on_free)},
      result_{std::move(metadata), {}, {}} {}

in_flight_frame::~in_flight_frame() {
    if (completion_marker_.get() != nullptr) {
        clWaitForEvents(1, &completion_marker_.get());  // Only wait_for_result() reports errors.
    }
    output_bindings_.clear();
    input_bindings_.clear();
    if (on_free_) {
        on_free_();
    }
}

void in_flight_frame::enqueue_commands(const stream_config& config) {
    const auto bind_image = [&](std::list<mat_binding>& bindings, const cv::Mat& image,
                                const image_spec& spec, access device_access) {
        return bindings
            .emplace_back(config.device, image, spec.format, spec.size, device_access,
                          binding_mode::non_blocking)
            .get_frame();
    };
    boost::container::small_vector<frame, 4> inputs;
    for (std::size_t index = 0; index < config.inputs.size(); ++index) {
        inputs.push_back(
            bind_image(input_bindings_, input_images_[index], config.inputs[index], access::read));
    }
    boost::container::small_vector<frame, 4> outputs;
    for (const image_spec& spec : config.outputs) {
        if (config.results_on_device) {
            outputs.push_back(
                result_.device_frames.emplace_back(config.device, spec.format, spec.size));
        } else {
            result_.images.push_back(allocate_stream_image(config.device, spec));
            outputs.push_back(
                bind_image(output_bindings_, result_.images.back(), spec, access::write));
        }
    }
    config.process_frame({inputs.data(), inputs.size()}, {outputs.data(), outputs.size()},
                         result_.ticket);
    for (mat_binding& binding : output_bindings_) {
        binding.enqueue_readback();
    }
    if (config.results_on_device) {
        result_.on_device = result_.device_frames.front();
    } else {
        result_.image = result_.images.front();
    }
}

void in_flight_frame::start(const stream_config& config) noexcept {
    try {
        call_opencl("starting a stream frame", [&] { enqueue_commands(config); });
    } catch (...) {
        exception_ = std::current_exception();
    }
    bool has_zero_copy_binding = false;
    for (std::list<mat_binding>* bindings : {&input_bindings_, &output_bindings_}) {
        for (mat_binding& binding : *bindings) {
            binding.invalidate();
            has_zero_copy_binding |= binding.is_zero_copy();
        }
    }
    if (exception_ || output_bindings_.empty() || has_zero_copy_binding) {
        cl_command_queue queue = config.device.queue().get();
        if (clEnqueueMarkerWithWaitList(queue, 0, nullptr, &completion_marker_.get()) !=
            CL_SUCCESS) {
            clFinish(queue);
        }
        clFlush(queue);
    }
}

bool in_flight_frame::are_transfers_complete() const {
    return std::ranges::all_of(input_bindings_, &mat_binding::is_transfer_complete) &&
           std::ranges::all_of(output_bindings_, &mat_binding::is_transfer_complete);
}

bool in_flight_frame::has_succeeded() const {
    try {
        return !exception_ && are_transfers_complete() &&
               (completion_marker_.get() == nullptr || completion_marker_.status() == CL_COMPLETE);
    } catch (const std::exception&) {
        return false;  // wait_for_result() reports the error.
    }
}

bool in_flight_frame::has_finished() const {
    try {
        return (completion_marker_.get() == nullptr || is_finished(completion_marker_)) &&
               are_transfers_complete();
    } catch (const std::exception&) {
        return true;  // wait_for_result() reports the error.
    }
}

stream_result in_flight_frame::wait_for_result() {
    const std::uint64_t tag = result_.ticket.tag;
    try {
        if (exception_) {
            std::rethrow_exception(exception_);
        }
        std::ranges::for_each(output_bindings_, &mat_binding::wait);
        std::ranges::for_each(input_bindings_, &mat_binding::wait);
        if (completion_marker_.get() != nullptr) {
            call_opencl("waiting for a stream frame", [&] { wait_for(completion_marker_); });
        }
    } catch (const std::exception& cause) {
        std::throw_with_nested(frame_error{std::format("frame {}: {}", tag, cause.what()), tag});
    } catch (...) {
        std::throw_with_nested(
            frame_error{std::format("frame {}: exception of an unknown type", tag), tag});
    }
    return std::move(result_);
}

}  // namespace ferry::detail
