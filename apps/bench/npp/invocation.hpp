#pragma once

// Adapters from `cv::Mat` operands to the arguments of NPP's functions.

#include <array>
#include <map>

#include <cuda_runtime.h>
#include <nppi.h>

#include "bench/npp_library.hpp"

/// Calls the variant of the NPP function `name` for the `cv::Mat` type `type`.
#define NPP_DISPATCH(type, name, ...)                          \
    [&] {                                                      \
        switch (type) {                                        \
        case CV_8UC1: return name##_8u_C1R_Ctx(__VA_ARGS__);   \
        case CV_8UC3: return name##_8u_C3R_Ctx(__VA_ARGS__);   \
        case CV_8UC4: return name##_8u_C4R_Ctx(__VA_ARGS__);   \
        case CV_16UC1: return name##_16u_C1R_Ctx(__VA_ARGS__); \
        case CV_32FC1: return name##_32f_C1R_Ctx(__VA_ARGS__); \
        case CV_32FC3: return name##_32f_C3R_Ctx(__VA_ARGS__); \
        default: return NPP_DATA_TYPE_ERROR;                   \
        }                                                      \
    }()

namespace ferry::apps::bench {

/// Throws if `status` is an error.
void check_status(cudaError_t status);
void check_status(NppStatus status);

[[nodiscard]] cv::Mat allocate_gpu_image(cv::Size size, int type);
[[nodiscard]] cv::Mat allocate_pinned_image(cv::Size size, int type);

/// Converts implicitly to any pointer type that an NPP function takes.
struct any_pointer {
    void* address;

    template <class T>
    operator T*() const {
        return static_cast<T*>(address);
    }
};

/// The description of an image in NPP's types.
struct npp_image {
    npp_image(const cv::Mat& image)
        : data{image.data},
          step{static_cast<int>(image.step)},
          size{image.cols, image.rows},
          bounds{0, 0, image.cols, image.rows},
          type{image.type()} {}

    any_pointer data;
    int step;
    NppiSize size;
    NppiRect bounds;
    int type;
};

/// The operands, arguments and CUDA stream of one run of an operation.
struct npp_invocation {
    operands<cv::Mat>& io;
    const std::vector<double>& arguments;
    const NppStreamContext& stream;
    npp_image input = io.inputs[0];
    npp_image output = io.output;

    /// Calls an NPP function whose parameters start with the source, the target and their size.
    NppStatus apply(auto function, auto... extra_arguments) const {
        return function(input.data, input.step, output.data, output.step, input.size,
                        extra_arguments..., stream);
    }

    [[nodiscard]] int get_integer(std::size_t index) const {
        return static_cast<int>(arguments.at(index));
    }

    /// Reads x, y, width and height from the four arguments that start at `index`.
    [[nodiscard]] cv::Rect get_rectangle(std::size_t index) const {
        return {get_integer(index), get_integer(index + 1), get_integer(index + 2),
                get_integer(index + 3)};
    }

    /// Reads the first 12 arguments.
    [[nodiscard]] cv::Matx34f get_color_matrix() const { return cv::Matx34d{arguments.data()}; }

    [[nodiscard]] npp_image get_table(std::size_t index) const { return io.tables.at(index); }

    /// Allocates the image on the GPU in the first run.
    [[nodiscard]] npp_image get_scratch(std::size_t index, NppiSize size, int type) const {
        if (io.scratch.at(index).empty()) {
            io.scratch[index] = allocate_gpu_image({size.width, size.height}, type);
        }
        return io.scratch[index];
    }

    [[nodiscard]] any_pointer get_scratch_buffer(std::size_t index, std::size_t byte_count) const {
        return get_scratch(index, {static_cast<int>(byte_count) + 1, 1}, CV_8U).data;
    }

    void enqueue_copy(void* target, const void* source, std::size_t byte_count) const {
        check_status(
            cudaMemcpyAsync(target, source, byte_count, cudaMemcpyDefault, stream.hStream));
    }
};

/// Casts a row-major matrix to the array of rows that NPP takes.
template <int Columns, class T>
[[nodiscard]] auto cast_to_rows(const T* values) {
    return reinterpret_cast<const T(*)[Columns]>(values);  // NOLINT(modernize-avoid-c-arrays)
}

/// The keys are the values of `npp_call::name`.
using npp_operations = std::map<std::string, NppStatus (*)(const npp_invocation&)>;

[[nodiscard]] npp_operations make_npp_warps();
[[nodiscard]] npp_operations make_npp_point_operations();
[[nodiscard]] npp_operations make_npp_stencils();
/// Returns the reductions and merges.
[[nodiscard]] npp_operations make_npp_analysis();

}  // namespace ferry::apps::bench
