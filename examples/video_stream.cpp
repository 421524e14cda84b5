// Undistorts raw NV12 video from standard input to standard output, with several frames in flight.
// The frames have the size of the calibration. docs/recipes.md shows the ffmpeg commands that
// decode the input, encode the output and copy the audio.
//
//     example-video_stream CALIBRATION <INPUT.nv12 >OUTPUT.nv12

#include <cstdio>
#include <iostream>
#include <string>

#include <ferry/ferry.hpp>

namespace {

/// Fills `image` from standard input. Returns false at the end of the input.
bool read_frame(cv::Mat& image) {
    const std::size_t expected = image.total();
    const std::size_t actual = std::fread(image.data, 1, expected, stdin);
    if (std::ferror(stdin) != 0 || (actual != 0 && actual != expected)) {
        throw ferry::error{"read " + std::to_string(actual) + " bytes of a frame, expected " +
                           std::to_string(expected)};
    }
    return actual != 0;
}

void write_frame(const cv::Mat& image) {
    if (std::fwrite(image.data, image.total(), 1, stdout) != 1 || std::fflush(stdout) != 0) {
        throw ferry::error{"cannot write a frame to standard output"};
    }
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) {
        std::cerr << "usage: " << argv[0] << " CALIBRATION <INPUT.nv12 >OUTPUT.nv12\n";
        return 2;
    }
    const ferry::device gpu;
    const ferry::camera lens = ferry::read_camera(argv[1]);
    const ferry::pipeline steps{ferry::undistort(lens), ferry::convert(ferry::format::nv12)};
    ferry::stream stream{ferry::plan{gpu, steps, ferry::format::nv12, lens.size()}};

    // lend() returns a new buffer that the stream can upload without copying it first.
    for (cv::Mat image = stream.lend(); read_frame(image); image = stream.lend()) {
        if (stream.full()) {
            write_frame(stream.pop()->image);
        }
        stream.push_lent(image);
    }
    stream.close();
    while (const auto result = stream.pop()) {
        write_frame(result->image);
    }
} catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
}
