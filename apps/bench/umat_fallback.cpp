#include "bench/umat_fallback.hpp"

#include <opencv2/core/ocl.hpp>

namespace ferry::apps::bench {
namespace {

/// Replaces the allocator of `images` for its lifetime, and records whether one of them is mapped
/// to the host. It forwards all calls to the OpenCL allocator.
class mapping_detector : public cv::MatAllocator {
public:
    explicit mapping_detector(std::vector<cv::UMat> images) : images_{std::move(images)} {
        std::erase_if(images_, [](const cv::UMat& image) { return image.empty(); });
        for (const cv::UMat& image : images_) {
            is_mapped_ |=
                image.u->currAllocator != opencl_allocator_ && image.u->currAllocator != this;
        }
        if (is_mapped_) {
            images_.clear();  // An image is already in host memory.
        }
        set_allocator(this);
    }
    mapping_detector(const mapping_detector&) = delete;
    mapping_detector& operator=(const mapping_detector&) = delete;
    ~mapping_detector() override { set_allocator(opencl_allocator_); }

    [[nodiscard]] bool is_mapped() const { return is_mapped_; }

    void map(cv::UMatData* data, cv::AccessFlag flags) const override {
        is_mapped_ = true;
        opencl_allocator_->map(data, flags);
    }
    void unmap(cv::UMatData* data) const override { opencl_allocator_->unmap(data); }
    void deallocate(cv::UMatData* data) const override { opencl_allocator_->deallocate(data); }
    cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, std::size_t* steps,
                           cv::AccessFlag flags, cv::UMatUsageFlags usage) const override {
        return opencl_allocator_->allocate(dims, sizes, type, data, steps, flags, usage);
    }
    bool allocate(cv::UMatData* data, cv::AccessFlag flags,
                  cv::UMatUsageFlags usage) const override {
        return opencl_allocator_->allocate(data, flags, usage);
    }
    void download(cv::UMatData* data, void* target, int dims, const std::size_t* size,
                  const std::size_t* offset, const std::size_t* steps,
                  const std::size_t* target_steps) const override {
        opencl_allocator_->download(data, target, dims, size, offset, steps, target_steps);
    }
    void upload(cv::UMatData* data, const void* source, int dims, const std::size_t* size,
                const std::size_t* offset, const std::size_t* steps,
                const std::size_t* source_steps) const override {
        opencl_allocator_->upload(data, source, dims, size, offset, steps, source_steps);
    }
    void copy(cv::UMatData* source, cv::UMatData* target, int dims, const std::size_t* size,
              const std::size_t* offset, const std::size_t* steps, const std::size_t* target_offset,
              const std::size_t* target_steps, bool sync) const override {
        opencl_allocator_->copy(source, target, dims, size, offset, steps, target_offset,
                                target_steps, sync);
    }

private:
    void set_allocator(const cv::MatAllocator* allocator) {
        for (const cv::UMat& image : images_) {
            image.u->currAllocator = allocator;
        }
    }

    const cv::MatAllocator* opencl_allocator_ = cv::ocl::getOpenCLAllocator();
    std::vector<cv::UMat> images_;
    mutable bool is_mapped_ = false;
};

}  // namespace

bool detect_host_fallback(const operation<cv::UMat>& run, operands<cv::UMat>& io) {
    run(io);  // The first run allocates the output and the scratch images.
    cv::ocl::finish();
    std::vector<cv::UMat> images = io.inputs;
    images.push_back(io.output);
    images.insert(images.end(), io.scratch.begin(), io.scratch.end());
    images.insert(images.end(), io.extra_outputs.begin(), io.extra_outputs.end());
    const mapping_detector detector{std::move(images)};
    run(io);
    cv::ocl::finish();
    return detector.is_mapped();
}

}  // namespace ferry::apps::bench
