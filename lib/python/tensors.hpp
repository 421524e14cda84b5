#pragma once

// The exchange of tensors with other Python libraries. All functions need the GIL.

#include <ferry/tensor.hpp>

#include "bindings.hpp"

namespace ferry::python {

struct exchange_api;

/// A Python tensor, whose memory stays valid for as long as this object exists.
class tensor {
public:
    /// Throws a TypeError unless `source` supports DLPack, or if `is_written` and it is read-only.
    tensor(nb::handle source, bool is_written);

    [[nodiscard]] const tensor_view& get_view() const { return view_; }
    [[nodiscard]] const nb::object& get_object() const { return object_; }
    /// Returns the current CUDA stream of the tensor's library, or null for the default one.
    [[nodiscard]] CUstream_st* get_stream() const { return stream_; }

    /// Makes `stream` wait for the stream of the tensor's library, if that is another.
    void order_before(const device& gpu, CUstream_st* stream) const;
    /// The reverse, after which the library may reuse the memory. If its stream is unknown, the
    /// tensor is kept alive instead.
    void order_after(const device& gpu, CUstream_st* stream) const;

    /// Returns an uninitialized tensor of the same library and memory.
    [[nodiscard]] nb::object allocate_like(const device& gpu, const image_spec& spec,
                                           std::optional<int> batch_size) const;

private:
    void import_with_exchange_api();
    void import_with_capsule(bool is_written);

    nb::object object_;
    const exchange_api* api_ = nullptr;
    nb::ndarray<nb::ro> capsule_owner_;
    nb::dlpack::device location_;
    tensor_view view_;
    CUstream_st* stream_ = nullptr;
    bool is_stream_known_ = true;
};

/// Returns a copy of the host `source` as a matrix, after converting it to the NumPy type `dtype`
/// unless that is null.
[[nodiscard]] cv::Mat copy_to_mat(nb::handle source, const char* dtype = nullptr);

/// Returns a NumPy array of `shape` that shares the continuous `image`.
[[nodiscard]] nb::object share_with_numpy(const cv::Mat& image,
                                          const std::vector<std::int64_t>& shape);

}  // namespace ferry::python
