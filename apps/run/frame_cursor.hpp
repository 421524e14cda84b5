#pragma once

#include <utility>

#include "run/frame_io.hpp"
#include "run/image_input.hpp"
#include "run/interrupt.hpp"
#include "run/sequence_options.hpp"
#include "run/task_list.hpp"

namespace ferry::apps {

/// Opens the image, video, camera or pipe `name` as a sequence of frames.
[[nodiscard]] std::unique_ptr<frame_source> open_source(const std::filesystem::path& name,
                                                        const input_options& input,
                                                        const sequence_options& options);

/// Iterates over a source's frames, up to a limit or an interrupt.
class frame_cursor {
public:
    frame_cursor(frame_source& source, const task& task_paths, const input_options& input,
                 std::uint64_t max_frame_count)
        : source_{source},
          name_{task_paths.input},
          input_{input},
          max_frame_count_{max_frame_count} {}

    /// Returns the header of the next frame, or null at the end.
    [[nodiscard]] const video::frame_header* peek_header() {
        if (!header_ && !has_source_ended_ && frame_count_ < max_frame_count_ &&
            !is_interrupted()) {
            header_ = source_.read_header();
            has_source_ended_ = !header_;
            if (header_) {
                video::frame_description& description = header_->description;
                description.format =
                    apply_input_options({description.format, description.size}, name_, input_)
                        .format;
            }
        }
        return header_ ? &*header_ : nullptr;
    }

    /// Reads the frame that peek_header() has announced. Returns nothing at the end.
    std::optional<video::frame_header> read_frame(cv::Mat& image, const std::stop_token& stop) {
        std::optional<video::frame_header> header = std::exchange(header_, std::nullopt);
        has_source_ended_ = !source_.read_pixels(image, stop);
        if (has_source_ended_) {
            return std::nullopt;
        }
        ++frame_count_;
        return header;
    }

    [[nodiscard]] const std::filesystem::path& get_name() const noexcept { return name_; }
    [[nodiscard]] std::uint64_t get_frame_count() const noexcept { return frame_count_; }
    [[nodiscard]] bool has_source_ended() const noexcept { return has_source_ended_; }

private:
    frame_source& source_;
    std::filesystem::path name_;
    const input_options& input_;
    std::uint64_t max_frame_count_;
    std::optional<video::frame_header> header_;
    std::uint64_t frame_count_ = 0;
    bool has_source_ended_ = false;
};

}  // namespace ferry::apps
