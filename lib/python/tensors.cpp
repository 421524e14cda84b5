#include "tensors.hpp"

#include <format>

#include <ferry/host_memory.hpp>

namespace ferry::python {

/// DLManagedTensorVersioned.
struct managed_tensor {
    std::array<std::uint32_t, 2> version;
    void* context;
    void (*deleter)(managed_tensor*);
    std::uint64_t flags;
    nb::dlpack::dltensor tensor;
};

/// DLPackExchangeAPI of DLPack 1.2, which exchanges tensors without a call of Python.
struct exchange_api {
    std::array<std::uint32_t, 2> version;
    const void* previous_version;
    int (*allocate)(nb::dlpack::dltensor* prototype, managed_tensor** result, void* error_context,
                    void (*set_error)(void* context, const char* kind, const char* message));
    const void* export_owner;
    int (*import_owner)(managed_tensor* source, void** result);
    int (*export_view)(void* source, nb::dlpack::dltensor* result);
    int (*get_current_stream)(int device_type, int device_index, void** result);
};

namespace {

/// DLPack and the CUDA array interface denote the legacy default stream by 1, and never by 0.
constexpr std::uintptr_t legacy_stream = 1;

/// Returns an owner of `object` that any thread may release.
std::shared_ptr<const void> share_across_threads(nb::object object) {
    return {object.release().ptr(), [](PyObject* pointer) {
                if (nb::is_alive()) {
                    const nb::gil_scoped_acquire gil;
                    nb::handle{pointer}.dec_ref();
                }
            }};
}

const exchange_api* find_exchange_api(nb::handle source) {
    static const nb::handle name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
    const nb::object capsule = nb::getattr(source.type(), name, nb::none());
    if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) {
        return nullptr;
    }
    const auto* api = static_cast<const exchange_api*>(
        PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    return api->version[0] == 1 && api->export_view != nullptr ? api : nullptr;
}

void check_python_status(int status) {
    if (status != 0) {
        throw nb::python_error{};
    }
}

nb::dlpack::dtype get_dtype(int depth) {
    const auto [code, bits, lanes] = get_tensor_element(depth);
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(bits), 1};
}

}  // namespace

tensor::tensor(nb::handle source, bool is_written)
    : object_{nb::borrow(source)}, api_{find_exchange_api(source)} {
    if (api_ != nullptr) {
        import_with_exchange_api();
    } else {
        import_with_capsule(is_written);
    }
}

void tensor::import_with_exchange_api() {
    nb::dlpack::dltensor exported;
    check_python_status(api_->export_view(object_.ptr(), &exported));
    view_ = view_tensor(exported);
    location_ = exported.device;
    if (void* stream = nullptr; view_.is_cuda) {
        check_python_status(
            api_->get_current_stream(location_.device_type, location_.device_id, &stream));
        stream_ = static_cast<CUstream_st*>(stream);
    }
}

void tensor::import_with_capsule(bool is_written) {
    nb::object exporter = object_;
    if (nb::hasattr(object_, "__dlpack_device__") &&
        is_cuda_device_type(nb::cast<int>(object_.attr("__dlpack_device__")()[0]))) {
        const auto number = nb::cast<std::optional<std::uintptr_t>>(
            nb::getattr(object_, "__cuda_array_interface__", nb::dict{}).attr("get")("stream"));
        is_stream_known_ = number.has_value();
        stream_ = reinterpret_cast<CUstream_st*>(number.value_or(0));  // NOLINT(*-int-to-ptr)
        exporter = object_.attr("__dlpack__")("stream"_a = number.value_or(legacy_stream));
    }
    nb::ndarray<> writable;
    if (is_written ? !nb::try_cast(exporter, writable, false)
                   : !nb::try_cast(exporter, capsule_owner_, false)) {
        throw nb::type_error(
            std::format("expected a {}tensor in native byte order that supports DLPack, got {}",
                        is_written ? "writable " : "", nb::inst_name(object_).c_str())
                .c_str());
    }
    if (is_written) {
        capsule_owner_ = nb::ndarray<nb::ro>{writable};
    }
    const nb::ndarray<nb::ro>& array = capsule_owner_;
    view_ = {const_cast<void*>(array.data()),
             is_cuda_device_type(array.device_type()),
             get_mat_depth({array.dtype().code, array.dtype().bits, array.dtype().lanes}),
             {array.shape_ptr(), array.shape_ptr() + array.ndim()},
             {array.stride_ptr(), array.stride_ptr() + array.ndim()}};
}

void tensor::order_before(const device& gpu, CUstream_st* stream) const {
    if (view_.is_cuda && stream != stream_) {
        cuda_stream{gpu, stream}.enqueue_wait(cuda_stream{gpu, stream_});
    }
}

void tensor::order_after(const device& gpu, CUstream_st* stream) const {
    if (view_.is_cuda && stream != stream_) {
        cuda_stream{gpu, stream_}.enqueue_wait(cuda_stream{gpu, stream});
    }
    if (!is_stream_known_) {
        cuda_stream{gpu, stream}.retain_until_finished(share_across_threads(object_));
    }
}

nb::object tensor::allocate_like(const device& gpu, const image_spec& spec,
                                 std::optional<int> batch_size) const {
    std::vector<std::int64_t> shape = get_tensor_shape(spec, batch_size);
    if (api_ != nullptr) {
        nb::dlpack::dltensor prototype{.device = location_,
                                       .ndim = static_cast<int>(shape.size()),
                                       .dtype = get_dtype(spec.format.depth),
                                       .shape = shape.data()};
        if (!view_.is_cuda) {
            prototype.device = {nb::device::cpu::value, 0};
        }
        const auto set_error = [](void* /*context*/, const char* /*kind*/, const char* message) {
            PyErr_SetString(PyExc_MemoryError, message);
        };
        managed_tensor* allocated = nullptr;
        check_python_status(api_->allocate(&prototype, &allocated, nullptr, set_error));
        void* result = nullptr;
        check_python_status(api_->import_owner(allocated, &result));
        return nb::steal(static_cast<PyObject*>(result));
    }
    const auto [code, bits, lanes] = get_tensor_element(spec.format.depth);
    const std::string dtype =
        std::format("{}{}", std::array{"int", "uint", "float"}.at(code), bits);
    if (view_.is_cuda) {
        if (!std::string_view{nb::inst_name(object_).c_str()}.starts_with("cupy.")) {
            throw nb::type_error("ferry cannot allocate a CUDA tensor of this library; pass out=");
        }
        const nb::object source_device = object_.attr("device");
        source_device.attr("__enter__")();
        const auto leave_device = [](const nb::object* entered) { entered->attr("__exit__")(); };
        const std::unique_ptr<const nb::object, decltype(leave_device)> guard{&source_device};
        return nb::module_::import_("cupy").attr("empty")(shape, dtype);
    }
    if (batch_size) {
        return nb::module_::import_("numpy").attr("empty")(shape, dtype);
    }
    return share_with_numpy(host_mat(gpu, spec.format.mat_size(spec.size), spec.format.mat_type()),
                            shape);
}

cv::Mat copy_to_mat(nb::handle source, const char* dtype) {
    const nb::object array = dtype != nullptr
                                 ? nb::module_::import_("numpy").attr("asarray")(source, dtype)
                                 : nb::borrow(source);
    return to_mat(tensor{array, false}.get_view()).clone();
}

nb::object share_with_numpy(const cv::Mat& image, const std::vector<std::int64_t>& shape) {
    const nb::capsule owner{new cv::Mat{image},
                            [](void* header) noexcept { delete static_cast<cv::Mat*>(header); }};
    const std::vector<std::size_t> lengths{shape.begin(), shape.end()};
    return nb::ndarray<nb::numpy>{image.data, lengths.size(), lengths.data(),
                                  owner,      nullptr,        get_dtype(image.depth())}
        .cast();
}

}  // namespace ferry::python
