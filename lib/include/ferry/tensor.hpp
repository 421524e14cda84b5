#pragma once

/// @file
/// DLPack tensors as the sources and targets of plans. It needs no DLPack header.
///
/// An interleaved image has the shape (height, width, channels), and a planar one (channels,
/// height, width). With one channel, and for stacked YUV planes, it is (rows, columns). Further
/// axes of length 1 are ignored, except that an additional first axis indexes a batch.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <ferry/cuda.hpp>

namespace ferry {

/// Refers to the elements of a tensor, which it does not own.
struct tensor_view {
    void* data = nullptr;               ///< The address of the first element.
    bool is_cuda = false;               ///< True for CUDA memory, and false for the host's.
    int depth = CV_8U;                  ///< The `cv::Mat` depth of an element.
    std::vector<std::int64_t> shape{};  ///< The length of each axis.
    /// The elements from one index of each axis to the next. It is empty for a packed tensor.
    std::vector<std::int64_t> strides{};
};

/// The members of a `DLDataType`.
struct tensor_element {
    int code;       ///< The `DLDataTypeCode`.
    int bits;       ///< The size of an element.
    int lanes = 1;  ///< The number of values in an element.
};

/// Returns the `cv::Mat` depth of `element`. Throws if there is none.
[[nodiscard]] int get_mat_depth(tensor_element element);
/// The inverse of get_mat_depth().
[[nodiscard]] tensor_element get_tensor_element(int depth);

/// Returns true if the `DLDeviceType` denotes CUDA memory, and false if it denotes the host's.
/// Throws for any other.
[[nodiscard]] bool is_cuda_device_type(int device_type);

/// Returns a view of `tensor`, which is a `DLTensor` of any version. Throws if ferry does not
/// support its device or its element type.
template <class Tensor>
[[nodiscard]] tensor_view view_tensor(const Tensor& tensor) {
    return {static_cast<char*>(tensor.data) + tensor.byte_offset,
            is_cuda_device_type(tensor.device.device_type),
            get_mat_depth({tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes}),
            {tensor.shape, tensor.shape + tensor.ndim},
            {tensor.strides, tensor.strides + (tensor.strides != nullptr ? tensor.ndim : 0)}};
}

/// Returns the shape of one image of `spec`, or of a batch of `batch_size` images.
[[nodiscard]] std::vector<std::int64_t> get_tensor_shape(const image_spec& spec,
                                                         std::optional<int> batch_size = {});

/// Returns the length of the batch axis, if `tensor` has one in addition to the axes of `spec`.
[[nodiscard]] std::optional<int> get_batch_size(const tensor_view& tensor, const image_spec& spec);

/// Returns the host `tensor` as the stacked `cv::Mat` of `spec`. That refers to the tensor's memory
/// if its strides allow it, and is otherwise a copy. Throws unless the shape and depth match.
[[nodiscard]] cv::Mat to_mat(const tensor_view& tensor, const image_spec& spec);
/// The same for a tensor of any size, whose one to three axes are rows, columns and channels.
[[nodiscard]] cv::Mat to_mat(const tensor_view& tensor);

/// Returns a frame on `stream` that refers to the CUDA `tensor`. Throws like cuda_stream::wrap(),
/// unless the shape and depth match `spec`, or if the elements of a row are not adjacent.
[[nodiscard]] frame to_frame(const tensor_view& tensor, const image_spec& spec,
                             const cuda_stream& stream);

/// Runs `steps` from one source for each input to one target for each output. Either all tensors
/// are batches of one size, or none is. A batch in CUDA memory that is a target must be packed.
///
/// If all tensors are in CUDA memory, the run is enqueued on `stream` without blocking. Otherwise
/// the call blocks until the host's tensors have been transferred.
void run_tensors(const plan& steps, std::span<const tensor_view> sources,
                 std::span<const tensor_view> targets, CUstream_st* stream = nullptr);

/// Runs `steps` on each of `crops` of `source`, as plan::run_graph_batch() does. Each of `targets`
/// is a batch of `crops.size()` images. It blocks like the other overload.
void run_tensors(const plan& steps, const tensor_view& source, std::span<const cv::Rect> crops,
                 std::span<const tensor_view> targets, CUstream_st* stream = nullptr);

/// Runs `steps`, which has one input, on each of `images`. They may differ in size, as for
/// plan::run(). Each of `targets` is a batch of `images.size()` results. It blocks like
/// run_tensors().
void run_tensor_batch(const plan& steps, std::span<const tensor_view> images,
                      std::span<const tensor_view> targets, CUstream_st* stream = nullptr);

}  // namespace ferry
