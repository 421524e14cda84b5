// Prepares a detector's tensor from an NV12 surface in CUDA memory, and passes it to a CUDA kernel
// on the same stream.

#include <chrono>
#include <iostream>

#include <ferry/cuda.hpp>
#include <ferry/ferry.hpp>

#include "count_positive.hpp"

namespace {

void check_cuda(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error{cudaGetErrorString(status)};
    }
}

void run_example() {
    const cv::Size size{1920, 1080};
    const ferry::camera lens{size,
                             {.fx = 1150, .fy = 1150, .cx = 959.5, .cy = 539.5},
                             ferry::lens_model::radial_tangential,
                             {-0.28, 0.07, 0, 0}};
    const ferry::device gpu = ferry::open_cuda_device(0);
    const ferry::plan preprocess{
        gpu,
        {ferry::undistort(lens), ferry::letterbox({640, 640}, 114),
         ferry::convert(ferry::format::rgb32f), ferry::normalize_imagenet(), ferry::planar()},
        ferry::format::nv12,
        size};

    // These stand for a decoder's surface, here light gray, and for a network's input.
    constexpr int value_count = 3 * 640 * 640;
    cudaStream_t handle = nullptr;
    void* surface = nullptr;
    std::size_t pitch = 0;
    float* tensor = nullptr;
    unsigned* total = nullptr;
    check_cuda(cudaStreamCreate(&handle));
    check_cuda(cudaMallocPitch(&surface, &pitch, size.width, size.height * 3 / 2));
    check_cuda(cudaMemset(surface, 128, pitch * size.height * 3 / 2));
    check_cuda(cudaMemset(surface, 200, pitch * size.height));
    check_cuda(cudaMalloc(reinterpret_cast<void**>(&tensor), value_count * sizeof(float)));
    check_cuda(cudaMalloc(reinterpret_cast<void**>(&total), sizeof(unsigned)));
    check_cuda(cudaMemset(total, 0, sizeof(unsigned)));

    const ferry::cuda_stream stream{gpu, handle};
    const auto enqueue_frame = [&] {
        preprocess.run(stream.wrap(surface, ferry::format::nv12, size, pitch),
                       stream.wrap(tensor, preprocess.output()));
        enqueue_count_positive(tensor, value_count, total, handle);
    };
    enqueue_frame();
    unsigned positive_count = 0;
    check_cuda(cudaMemcpy(&positive_count, total, sizeof(unsigned), cudaMemcpyDeviceToHost));

    constexpr int frame_count = 1000;
    const auto start = std::chrono::steady_clock::now();
    for (int index = 0; index < frame_count; ++index) {
        enqueue_frame();
    }
    check_cuda(cudaStreamSynchronize(handle));
    const std::chrono::duration<double, std::micro> elapsed =
        std::chrono::steady_clock::now() - start;
    std::cout << gpu.name() << ": " << positive_count << " positive values, "
              << elapsed.count() / frame_count << " us a frame\n";
}

}  // namespace

int main() {
    try {
        run_example();
    } catch (const std::exception& failure) {
        std::cerr << failure.what() << '\n';
        return 1;
    }
}
