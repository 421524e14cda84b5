#include "run/sequence_task.hpp"

#include <future>
#include <utility>

#include <ferry/stream.hpp>

#include "common/file_error.hpp"
#include "run/file_pattern.hpp"
#include "run/frame_cursor.hpp"
#include "run/image_sequence_io.hpp"
#include "run/interrupt.hpp"
#include "run/media_type.hpp"
#include "run/pipe_io.hpp"
#include "run/progress_bar.hpp"
#include "run/video_io.hpp"

namespace ferry::apps {
namespace {

using metadata_ptr = std::shared_ptr<const video::frame_metadata>;

/// Returns null if the task has no output.
std::unique_ptr<frame_sink> open_sink(const std::filesystem::path& name, const frame_source& source,
                                      plan_cache& plans, const sequence_options& options) {
    if (name.empty()) {
        return nullptr;
    }
    if (get_media_type(name) == media_type::pipe) {
        return open_pipe_sink(plans);
    }
    if (get_media_type(name) == media_type::video) {
        return open_video_sink(name, source, plans, options);
    }
    if (std::optional<file_pattern> pattern = file_pattern::parse(name)) {
        return open_image_sink(
            [pattern](std::uint64_t index) { return pattern->format_path(index); }, plans,
            options.encoding.quality);
    }
    if (options.max_frame_count == 1) {
        return open_image_sink([name](std::uint64_t /*index*/) { return name; }, plans,
                               options.encoding.quality);
    }
    throw file_error{name,
                     "a sequence of frames needs a video file, such as .mkv, numbered files, such "
                     "as %06d.png, or -; --frames 1 writes only the first"};
}

void measure_frames(frame_cursor& cursor, plan_cache& plans, statistics_runner& statistics) {
    cv::Mat image;
    std::vector<cv::Mat> outputs;
    while (const video::frame_header* header = cursor.peek_header()) {
        const video::frame_description input = header->description;
        const std::uint64_t index = cursor.get_frame_count();
        image.create(input.format.mat_size(input.size), input.format.mat_type());
        if (cursor.read_frame(image, {})) {
            const plan fused_plan = plans.get_plan({input.format, input.size}, {input.orientation});
            fused_plan.run_graph(std::span{&image, 1}, outputs);
            statistics.print(
                statistics.read_measurement(fused_plan, outputs, cursor.get_name(), index));
        }
    }
}

/// Closes the stream when its thread ends, so that the other thread cannot block indefinitely.
struct stream_closer {
    stream& frames;
    std::stop_source& stop;

    ~stream_closer() {
        stop.request_stop();
        frames.close();
    }
};

/// Calls `function`, and returns its exception, or null if it succeeds.
std::exception_ptr capture_exception(const auto& function) {
    try {
        function();
    } catch (const std::exception&) {
        return std::current_exception();
    }
    return nullptr;
}

/// Pushes frames until their description changes.
void push_segment(frame_cursor& cursor, stream& frames, const std::stop_token& stop) {
    const video::frame_description description = cursor.peek_header()->description;
    while (cursor.peek_header() != nullptr && cursor.peek_header()->description == description) {
        cv::Mat image = frames.lend();
        const std::uint64_t index = cursor.get_frame_count();
        const std::optional<video::frame_header> header = cursor.read_frame(image, stop);
        if (!header || !frames.push_lent(image, {.tag = index, .parameters = header->metadata})) {
            return;
        }
    }
}

/// Streams the frames that share the next frame's plan, and prints their measurements. Throws the
/// output's error. Returns the error of the input or of a measurement, if any, after all frames
/// before it have been written.
std::exception_ptr write_segment(frame_cursor& cursor, frame_sink& sink,
                                 statistics_runner& statistics, progress_bar& bar) {
    const plan fused_plan = sink.select_plan(*cursor.peek_header());
    const image_spec output = fused_plan.output();
    stream frames{fused_plan};
    std::stop_source stop;
    std::future<std::exception_ptr> reading = std::async(std::launch::async, [&] {
        const stream_closer closer{frames, stop};
        return capture_exception([&] { push_segment(cursor, frames, stop.get_token()); });
    });
    const stream_closer closer{frames, stop};
    while (const std::optional<stream_result> result = frames.pop()) {
        sink.write_frame(result->image, output,
                         std::any_cast<metadata_ptr>(result->ticket.parameters).get());
        bar.advance();
        const auto print_measurement = [&] {
            statistics.print(statistics.read_measurement(fused_plan, result->images,
                                                         cursor.get_name(), result->ticket.tag));
        };
        if (statistics.is_enabled()) {
            if (std::exception_ptr failure = capture_exception(print_measurement)) {
                return failure;
            }
        }
    }
    return reading.get();
}

void write_frames(frame_cursor& cursor, frame_sink& sink, statistics_runner& statistics,
                  progress_bar& bar, bool is_live) {
    while (cursor.peek_header() != nullptr) {
        if (const std::exception_ptr failure = write_segment(cursor, sink, statistics, bar)) {
            if (is_live && cursor.get_frame_count() > 0) {
                sink.finish(false);  // A recording cannot be repeated.
            }
            std::rethrow_exception(failure);
        }
    }
}

}  // namespace

bool is_sequence(const task& task_paths) {
    return get_media_type(task_paths.input) != media_type::image ||
           get_media_type(task_paths.output) != media_type::image;
}

void run_sequence(const task& task_paths, plan_cache& plans, statistics_runner& statistics,
                  const input_options& input, const sequence_options& options) {
    const std::unique_ptr<frame_source> source = open_source(task_paths.input, input, options);
    const std::unique_ptr<frame_sink> sink = open_sink(task_paths.output, *source, plans, options);
    const std::uint64_t max_frame_count = options.max_frame_count.value_or(UINT64_MAX);
    const bool is_live = get_media_type(task_paths.input) == media_type::camera;
    frame_cursor cursor{*source, task_paths, input, max_frame_count};
    if (sink) {
        const video::reader* reader = source->get_reader();
        progress_bar bar{
            std::min(reader != nullptr ? reader->estimate_frame_count() : 0, max_frame_count),
            "frames"};
        write_frames(cursor, *sink, statistics, bar, is_live);
    } else if (statistics.is_enabled()) {
        measure_frames(cursor, plans, statistics);
    } else if (const video::frame_header* header = cursor.peek_header()) {
        const video::frame_description& first = header->description;
        std::ignore = plans.get_plan({first.format, first.size}, {first.orientation});  // --explain
        return;
    }
    if (!is_live) {
        throw_if_interrupted();
    }
    if (cursor.get_frame_count() == 0) {
        throw file_error{task_paths.input, "there are no frames"};
    }
    if (sink) {
        sink->finish(cursor.has_source_ended());
    }
    if (is_live && cursor.has_source_ended() && !is_interrupted()) {
        throw file_error{task_paths.input,
                         "the camera stopped delivering frames; the earlier frames were saved"};
    }
}

}  // namespace ferry::apps
