#pragma once

// Declares the variables that the C++ blocks of README.md and docs/ use without declaring them. A
// block of docs/NAME.md is a member function of a class derived from NAME_page::context, or from
// manual::context if the page has no namespace here.
//
// A context is constructed only for the blocks that contain OpenCL C. Such a block must compile its
// OpenCL C, so a block that defines a step must also make a plan from it.

#include <fstream>
#include <iostream>

#include <boost/compute/container/vector.hpp>
#include <boost/test/unit_test.hpp>
#include <dlpack/dlpack.h>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <ferry/cuda.hpp>
#include <ferry/ferry.hpp>
#include <ferry/gl_texture.hpp>

namespace manual {

namespace compute = boost::compute;

struct context {
    ferry::device gpu;
    cv::Size size{64, 48};
    ferry::camera lens{size, {.fx = 50, .fy = 50, .cx = 31.5, .cy = 23.5}};
    cv::Matx33d rotation;
    cv::Mat image;
};

/// Runs a block, and fails with the message of any exception.
template <class Block>
boost::test_tools::assertion_result check_block() {
    boost::test_tools::assertion_result result{true};
    try {
        Block block;
        block.run();
        block.gpu.finish();
    } catch (const std::exception& exception) {
        result = false;
        result.message() << exception.what();
    }
    return result;
}

/// A stub for cv::VideoCapture, whose OpenCV module is optional.
struct video_capture {
    bool read(cv::OutputArray image);
};

namespace readme_page {
struct context : manual::context {
    cv::Mat nv12, tensor;
};
}  // namespace readme_page

namespace cameras_page {
struct context : manual::context {
    ferry::camera left = lens;
    cv::Matx44d view_matrix;
    ferry::frame cosines{gpu, ferry::format::mono32f, size};
};
}  // namespace cameras_page

namespace constants_page {
struct context : manual::context {
    ferry::kernel render;
    ferry::frame output;
    cv::Matx44f to_world, next_to_world;
    compute::vector<float> floats;
};
}  // namespace constants_page

namespace cuda_page {
struct context : manual::context {
    CUstream_st* handle = nullptr;
    void* surface = nullptr;
    void* binding = nullptr;
    std::size_t pitch = 0;
    ferry::plan preprocess;
    std::vector<cv::Rect> boxes;
    DLTensor source, target;
};
}  // namespace cuda_page

namespace display_page {
struct context : manual::context {
    ferry::gl_loader glfwGetProcAddress;  // NOLINT(readability-identifier-naming)
    ferry::plan preview;
    video_capture video;
    void draw_texture(unsigned name);
};
}  // namespace display_page

namespace depth_page {
struct context : manual::context {
    cv::Mat left, right, disparity;
    ferry::frame depth, color, registered, cloud;
    ferry::rig rig;
    ferry::depth_camera sensor;
    ferry::stereo_rectification geometry;
    cv::Ptr<cv::StereoSGBM> matcher;
};
}  // namespace depth_page

namespace frames_page {
struct context : manual::context {
    compute::buffer my_buffer;
    compute::kernel my_kernel;
    compute::command_queue queue;
    ferry::frame gray = ferry::upload(gpu, cv::Mat1b(size, 100));
    ferry::frame negative{gpu, ferry::format::mono8, size};
};
}  // namespace frames_page

namespace graphs_page {
struct context : manual::context {
    ferry::graph graph;
    ferry::graph::image rectified;
    ferry::plan plan;
    ferry::frame nv12;
    std::vector<ferry::frame> inputs, outputs;
};
}  // namespace graphs_page

namespace interop_page {
struct context : manual::context {
    ferry::frame cloud = ferry::upload(gpu, cv::Mat3f(size, {0, 0, 1}), ferry::format::xyz32f);
    ferry::frame near_points{gpu, ferry::format::xyz32f, size};
    cv::Rect area{8, 8, 16, 16};
    ferry::frame gray, thumbnail;
    static const ferry::plan shrink;  // It needs no definition, because its block is not run.
};
}  // namespace interop_page

namespace merges_page {
struct context : manual::context {
    ferry::frame previous, current;
    ferry::camera left, right, view;
};
}  // namespace merges_page

namespace own_steps_page {
struct context : manual::context {
    ferry::frame input = ferry::upload(gpu, cv::Mat3b(size, {0, 0, 255}));
};
}  // namespace own_steps_page

namespace pipelines_page {
struct context : manual::context {
    ferry::plan stabilize, classify;
    ferry::frame input, output;
    std::vector<ferry::frame> inputs;
    std::vector<cv::Rect> boxes;
};
}  // namespace pipelines_page

namespace recipes_page {
struct context : manual::context {
    cv::Rect2d detection;
    cv::Mat left, right;
    ferry::rig rig;
    cv::Ptr<cv::StereoSGBM> matcher;
    ferry::pipeline steps;
    bool read_frame(cv::Mat& image);
    void write_frame(const cv::Mat& image);
};
}  // namespace recipes_page

namespace statistics_page {
struct context : manual::context {
    ferry::frame nv12, road_mask;
};
}  // namespace statistics_page

namespace streams_page {
struct context : manual::context {
    ferry::plan preprocess;
    ferry::stream stream;
    ferry::kernel invert;
    ferry::camera view;
    cv::Mat left_image, right_image;
    video_capture video;
    std::uint64_t frame_index;
    void show(const cv::Mat& result);
};
}  // namespace streams_page

namespace transfers_page {
struct context : manual::context {
    cv::Mat next_image, result;
    ferry::frame on_device, input, output;
    ferry::kernel my_kernel;
    compute::event camera_done;
    video_capture video;
};
}  // namespace transfers_page

namespace tutorial_page {
struct context : manual::context {
    ferry::plan detect_edges;
};
}  // namespace tutorial_page

}  // namespace manual
