#include <array>
#include <format>
#include <stdexcept>

#include <opencv2/core/utility.hpp>

#include "bench/npp/invocation.hpp"

namespace ferry::apps::bench {
namespace {

/// Allocates the pixels of a `cv::Mat` in GPU memory or in pinned host memory.
class cuda_allocator : public cv::MatAllocator {
public:
    explicit cuda_allocator(bool is_pinned) : is_pinned_{is_pinned} {}

    [[nodiscard]] cv::Mat allocate_image(cv::Size size, int type) {
        cv::Mat image;
        image.allocator = this;
        image.create(size, type);
        if (image.u->currAllocator != this) {  // OpenCV fell back to its default allocator.
            throw std::runtime_error{std::format("CUDA cannot allocate a {}x{} image of type {}",
                                                 size.width, size.height, type)};
        }
        return image;
    }

    cv::UMatData* allocate(int /*dims*/, const int* sizes, int type, void* /*data*/,
                           std::size_t* steps, cv::AccessFlag /*flags*/,
                           cv::UMatUsageFlags /*usage*/) const override {
        constexpr int gpu_pitch_alignment = 128;
        steps[1] = CV_ELEM_SIZE(type);
        steps[0] = cv::alignSize(steps[1] * sizes[1], is_pinned_ ? 1 : gpu_pitch_alignment);
        const std::size_t bytes = steps[0] * sizes[0];
        void* address = nullptr;
        check_status(is_pinned_ ? cudaMallocHost(&address, bytes) : cudaMalloc(&address, bytes));
        auto* block = new cv::UMatData{this};
        block->data = block->origdata = static_cast<uchar*>(address);
        block->size = bytes;
        return block;
    }

    bool allocate(cv::UMatData* /*data*/, cv::AccessFlag /*flags*/,
                  cv::UMatUsageFlags /*usage*/) const override {
        return false;
    }

    void deallocate(cv::UMatData* block) const override {
        is_pinned_ ? cudaFreeHost(block->origdata) : cudaFree(block->origdata);
        delete block;
    }

private:
    bool is_pinned_;
};

class cuda_npp_library : public npp_library {
public:
    cuda_npp_library(int ordinal, const cudaDeviceProp& properties) {
        for (const auto make_operations :
             {make_npp_warps, make_npp_point_operations, make_npp_stencils, make_npp_analysis}) {
            operations_.merge(make_operations());
        }
        check_status(cudaSetDevice(ordinal));
        for (NppStreamContext& stream : streams_) {
            check_status(cudaStreamCreate(&stream.hStream));
            stream.nCudaDeviceId = ordinal;
            stream.nMultiProcessorCount = properties.multiProcessorCount;
            stream.nMaxThreadsPerMultiProcessor = properties.maxThreadsPerMultiProcessor;
            stream.nMaxThreadsPerBlock = properties.maxThreadsPerBlock;
            stream.nSharedMemPerBlock = properties.sharedMemPerBlock;
            stream.nCudaDevAttrComputeCapabilityMajor = properties.major;
            stream.nCudaDevAttrComputeCapabilityMinor = properties.minor;
        }
    }
    cuda_npp_library(const cuda_npp_library&) = delete;
    cuda_npp_library& operator=(const cuda_npp_library&) = delete;
    ~cuda_npp_library() override {
        for (const NppStreamContext& stream : streams_) {
            cudaStreamDestroy(stream.hStream);
        }
    }

    [[nodiscard]] cv::Mat allocate_gpu(cv::Size size, int type) const override {
        return allocate_gpu_image(size, type);
    }

    [[nodiscard]] cv::Mat allocate_pinned(cv::Size size, int type) const override {
        return allocate_pinned_image(size, type);
    }

    void enqueue_copy(const cv::Mat& source, const cv::Mat& target,
                      int stream_index) const override {
        if (source.size() != target.size() || source.type() != target.type()) {
            throw std::runtime_error{std::format(
                "source is {}x{} of type {}, but target is {}x{} of type {}", source.cols,
                source.rows, source.type(), target.cols, target.rows, target.type())};
        }
        const std::size_t row_bytes = source.cols * source.elemSize();
        cudaStream_t stream = streams_.at(stream_index).hStream;
        check_status(source.isContinuous() && target.isContinuous()
                         ? cudaMemcpyAsync(target.data, source.data, row_bytes * source.rows,
                                           cudaMemcpyDefault, stream)
                         : cudaMemcpy2DAsync(target.data, target.step, source.data, source.step,
                                             row_bytes, source.rows, cudaMemcpyDefault, stream));
    }

    void synchronize(int stream_index) const override {
        check_status(cudaStreamSynchronize(streams_.at(stream_index).hStream));
    }

    [[nodiscard]] operation<cv::Mat> make_operation(const npp_call& call,
                                                    int stream_index) const override {
        return [run = operations_.at(call.name), call, stream = streams_.at(stream_index)](
                   auto& io) { check_status(run({io, call.arguments, stream})); };
    }

private:
    std::array<NppStreamContext, stream_count> streams_{};
    npp_operations operations_;
};

}  // namespace

void check_status(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error{cudaGetErrorString(status)};
    }
}

void check_status(NppStatus status) {
    if (status < NPP_SUCCESS) {
        throw std::runtime_error{"NPP status " + std::to_string(status)};
    }
}

cv::Mat allocate_gpu_image(cv::Size size, int type) {
    static cuda_allocator allocator{false};
    return allocator.allocate_image(size, type);
}

cv::Mat allocate_pinned_image(cv::Size size, int type) {
    static cuda_allocator allocator{true};
    return allocator.allocate_image(size, type);
}

npp_library* ferry_bench_open_npp(const char* device_name) {
    int count = 0;
    check_status(cudaGetDeviceCount(&count));
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        cudaDeviceProp properties{};
        check_status(cudaGetDeviceProperties(&properties, ordinal));
        if (std::string_view{properties.name} == device_name) {
            return new cuda_npp_library{ordinal, properties};
        }
    }
    return nullptr;
}

}  // namespace ferry::apps::bench
