#include "io/video/module.hpp"

#include "io/video/file_writer.hpp"
#include "io/video/stream_reader.hpp"

namespace ferry::video {
namespace {

std::unique_ptr<reader> open_file(const std::string& path, bool ignores_errors) {
    return std::make_unique<stream_reader>(demuxer{path}, ignores_errors);
}

std::unique_ptr<reader> open_camera(int index, const capture_options& options) {
    // A damaged frame from the bus must not end a recording.
    return std::make_unique<stream_reader>(demuxer{index, options}, true);
}

}  // namespace
}  // namespace ferry::video

const ferry::video::entry_points* ferry_initialize_video() {
    using namespace ferry::video;
    static constexpr entry_points functions{open_file, open_camera, open_file_writer};
    install_log_callback();
    return &functions;
}
