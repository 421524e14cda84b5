#include "run/frame_cursor.hpp"

#include <boost/program_options/errors.hpp>

#include "common/file_error.hpp"
#include "run/image_sequence_io.hpp"
#include "run/media_type.hpp"
#include "run/pipe_io.hpp"
#include "run/video_io.hpp"

namespace ferry::apps {

std::unique_ptr<frame_source> open_source(const std::filesystem::path& name,
                                          const input_options& input,
                                          const sequence_options& options) {
    using usage_error = boost::program_options::error;
    const media_type kind = get_media_type(name);
    const video::capture_options& capture = options.capture;
    if (kind != media_type::camera && (capture.size || capture.rate || !capture.format.empty())) {
        throw usage_error{"--capture-size, --capture-rate and --capture-format need camera:N"};
    }
    if (kind == media_type::image) {
        input_options straight = input;
        straight.needs_straight_alpha = true;  // Video and raw frames cannot be premultiplied.
        return open_image_source(read_input(name, straight));
    }
    if (kind == media_type::pipe && !input.raw) {
        throw usage_error{"standard input needs --raw FORMAT:WxH"};
    }
    if (kind != media_type::pipe && input.raw) {
        throw file_error{name, "--raw is not for videos and cameras"};
    }
    return input.raw ? open_pipe_source(*input.raw)
                     : open_video_source(name, options, input.is_depth);
}

}  // namespace ferry::apps
