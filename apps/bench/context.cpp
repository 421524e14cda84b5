#include "bench/context.hpp"

#include <iostream>

#include <dlfcn.h>
#include <opencv2/core/ocl.hpp>

#include <ferry/copy.hpp>
#include <ferry/cuda.hpp>
#include <ferry/error.hpp>
#include <ferry/host_memory.hpp>
#include <ferry/transfer.hpp>
#include <ferry/umat.hpp>

#include "common/process.hpp"

namespace ferry::apps::bench {
namespace {

/// Returns false if OpenCV has no OpenCL support.
bool try_attach_opencv(const ferry::device& device) {
    if (cv::ocl::haveOpenCL()) {
        attach_opencv(device);
    }
    return cv::ocl::useOpenCL();
}

/// The module stays loaded until the process exits.
std::unique_ptr<const npp_library> load_npp(const ferry::device& device) {
    const std::filesystem::path file = get_executable_path().replace_filename("ferry-bench-npp.so");
    void* module = dlopen(file.c_str(), RTLD_NOW);
    void* entry_point = module != nullptr ? dlsym(module, "ferry_bench_open_npp") : nullptr;
    if (entry_point == nullptr) {
        throw error{std::format("NPP is not available: {}", dlerror())};
    }
    std::unique_ptr<const npp_library> library{
        reinterpret_cast<decltype(&ferry_bench_open_npp)>(entry_point)(device.name().c_str())};
    if (!library) {
        throw error{"NPP is not available: CUDA has no device named " + device.name()};
    }
    return library;
}

/// Adapts `allocate(size, type)` to an `image_spec`.
auto adapt_allocator(const auto& allocate) {
    return [allocate](const image_spec& spec) {
        return allocate(spec.format.mat_size(spec.size), spec.format.mat_type());
    };
}

memory_space<frame> make_frame_memory(const ferry::device& device) {
    return {[=](const image_spec& spec) { return frame{device, spec.format, spec.size}; },
            [](const cv::Mat& source, const frame& target) { upload(source, target); },
            [](const frame& source, cv::Mat& target) { download(source, target); },
            [](const frame& source, const frame& target) { copy(source, target); },
            [=] { device.finish(); }};
}

memory_space<frame> make_cuda_frame_memory(const ferry::device& device) {
    // CU_STREAM_PER_THREAD. Like that of the NPP peer, it is not the legacy default stream.
    const cuda_stream stream{device, reinterpret_cast<CUstream_st*>(2)};  // NOLINT(*-int-to-ptr)
    memory_space<frame> memory = make_frame_memory(device);
    memory.allocate = [=](const image_spec& spec) {
        return stream.allocate(spec.format, spec.size);
    };
    memory.finish = [marker = stream.allocate(format::mono8, {1, 1})] { marker.wait(); };
    return memory;
}

memory_space<cv::Mat> make_host_memory(const std::function<cv::Mat(cv::Size, int)>& allocate) {
    const auto copy_image = [](const cv::Mat& source, auto& target) { copy(source, target); };
    return {adapt_allocator(allocate), copy_image, copy_image, copy_image, [] {}};
}

memory_space<cv::UMat> make_umat_memory() {
    const auto copy_image = [](const auto& source, auto& target) { source.copyTo(target); };
    return {adapt_allocator([](cv::Size size, int type) { return cv::UMat(size, type); }),
            copy_image, copy_image, copy_image, cv::ocl::finish};
}

memory_space<cv::Mat> make_cuda_memory(const std::unique_ptr<const npp_library>& npp) {
    const auto copy_image = [&npp](const cv::Mat& source, const cv::Mat& target) {
        npp->enqueue_copy(source, target, 0);
        npp->synchronize(0);
    };
    const auto read_image = [copy_image](const cv::Mat& source, cv::Mat& target) {
        target.create(source.size(), source.type());
        copy_image(source, target);
    };
    return {
        adapt_allocator([&npp](cv::Size size, int type) { return npp->allocate_gpu(size, type); }),
        copy_image, read_image, copy_image, [&npp] { npp->synchronize(0); }};
}

}  // namespace

device open_device_on_opencv_queue(const std::string& selector) {
    if (!cv::ocl::haveOpenCL()) {
        return device{selector};
    }
    // OpenCV's worker threads create their queues in the first context that OpenCV has seen. This
    // call makes that OpenCV's default context, and not the one created below.
    static_cast<void>(cv::ocl::useOpenCL());
    const compute::device id = device{selector}.info().id;
    const cv::ocl::Context context = cv::ocl::Context::fromHandle(compute::context{id}.get());
    cv::ocl::OpenCLExecutionContext::create(context, context.device(0)).bind();
    cv::ocl::setUseOpenCL(true);
    return device_from_opencv();
}

benchmark_context::benchmark_context(ferry::device opened_device, std::string selector,
                                     const std::vector<std::string>& peer_names,
                                     const cv::Mat& source_image, bool uses_cuda)
    : device{std::move(opened_device)},
      device_selector{std::move(selector)},
      images{source_image},
      lower_bounds{device},
      frames{uses_cuda ? make_cuda_frame_memory(device) : make_frame_memory(device)},
      mats{make_host_memory([](cv::Size size, int type) { return cv::Mat(size, type); })},
      pinned_mats{make_host_memory(
          [this](cv::Size size, int type) { return host_mat(device, size, type); })},
      umats{make_umat_memory()},
      cuda_images{make_cuda_memory(npp)},
      cuda_pinned_mats{make_host_memory(
          [this](cv::Size size, int type) { return npp->allocate_pinned(size, type); })} {
    if (peer_names.empty()) {
        uses_mat = true;
        uses_umat = try_attach_opencv(device);
        try {
            npp = load_npp(device);
        } catch (const std::exception& failure) {
            if (device.info().platform.starts_with("NVIDIA")) {
                std::cerr << failure.what() << '\n';
            }
        }
    }
    for (const std::string& name : peer_names) {
        if (name == "mat") {
            uses_mat = true;
        } else if (name == "umat") {
            uses_umat = try_attach_opencv(device);
            if (!uses_umat) {
                throw error{"--peers umat requires an OpenCV with OpenCL support"};
            }
        } else if (name == "npp") {
            npp = load_npp(device);
        } else if (name != "none") {
            throw error{std::format("--peers is '{}', expected one of mat, umat, npp, none", name)};
        }
    }
}

}  // namespace ferry::apps::bench
