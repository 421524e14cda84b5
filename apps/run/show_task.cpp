#include "run/show_task.hpp"

#include <ferry/host_memory.hpp>
#include <ferry/transfer.hpp>

#include "common/file_error.hpp"
#include "display/window.hpp"
#include "run/media_type.hpp"

namespace ferry::apps {
namespace {

using clock = std::chrono::steady_clock;

/// Maps the timestamps of a video to the clock. After a delay, such as a compilation, the video
/// continues from there instead of rushing.
class playback_clock {
public:
    [[nodiscard]] clock::time_point get_due_time(double seconds) {
        const auto timestamp =
            std::chrono::duration_cast<clock::duration>(std::chrono::duration<double>{seconds});
        const clock::time_point earliest_origin = clock::now() - timestamp;
        if (!origin_ || *origin_ + std::chrono::milliseconds{100} < earliest_origin) {
            origin_ = earliest_origin;
        }
        return *origin_ + timestamp;
    }

private:
    std::optional<clock::time_point> origin_;
};

/// Waits until `deadline`, an interrupt or the closing of `view`.
void wait_in_window(window& view, clock::time_point deadline) {
    constexpr std::chrono::milliseconds interrupt_latency{400};
    while (clock::now() < deadline && !view.is_closed() && !is_interrupted()) {
        view.wait_until(std::min(deadline, clock::now() + interrupt_latency));
    }
}

}  // namespace

void show_task(const task& task_paths, plan_cache& plans, const input_options& input,
               const sequence_options& options) {
    const media_type kind = get_media_type(task_paths.input);
    const std::unique_ptr<frame_source> source = open_source(task_paths.input, input, options);
    frame_cursor cursor{*source, task_paths, input, options.max_frame_count.value_or(UINT64_MAX)};
    std::optional<window> view;
    playback_clock playback;
    while (cursor.peek_header() != nullptr && !(view && view->is_closed())) {
        const video::frame_header header = *cursor.peek_header();
        const video::frame_description& description = header.description;
        const plan fused_plan =
            plans.get_plan({description.format, description.size}, {description.orientation});
        const device& gpu = fused_plan.device();
        const auto index = static_cast<double>(cursor.get_frame_count());
        cv::Mat image = host_mat(gpu, description.format.mat_size(description.size),
                                 description.format.mat_type());
        if (!cursor.read_frame(image, {})) {
            break;
        }
        const frame uploaded{gpu, description.format, description.size};
        upload(image, uploaded);
        const frame result = fused_plan.run(uploaded);
        if (!view) {
            view.emplace(gpu, "ferry-run: " + task_paths.input.string(), result.size());
        }
        // A camera or a pipe sets the pace itself.
        if (options.encoding.rate || kind == media_type::video) {
            wait_in_window(
                *view, playback.get_due_time(options.encoding.rate ? index / *options.encoding.rate
                                                                   : header.seconds));
        }
        view->show_frame(result);
    }
    if (!view) {
        throw_if_interrupted();
        throw file_error{task_paths.input, "there are no frames"};
    }
    if (kind == media_type::image) {
        wait_in_window(*view, clock::time_point::max());
    }
    if (kind != media_type::camera) {
        throw_if_interrupted();
    }
}

}  // namespace ferry::apps
