// The module, its exceptions, and the classes for devices and images.

#include <format>

#include <ferry/copy.hpp>
#include <ferry/transfer.hpp>
#include <ferry/version.hpp>

#include "tensors.hpp"

namespace ferry::python {
namespace {

void bind_device(nb::module_& module) {
    nb::class_<device>(module, "Device", "An OpenCL device with its kernels and memory pools.")
        .def(nb::init<std::string_view>(), "selector"_a = "", without_gil{},
             "Opens the device that matches an index, a kind such as 'gpu', or a part of its name. "
             "The default is FERRY_DEVICE, or else the best device.")
        .def_static(
            "from_cuda", [](int ordinal) { return open_cuda_device(ordinal); }, "ordinal"_a = 0,
            without_gil{}, "Opens the GPU that PyTorch calls cuda:ordinal.")
        .def_prop_ro("name", &device::name, "The device's name.")
        .def_prop_ro("supports_cuda", &supports_cuda, "True if plans accept CUDA tensors.");
}

frame copy_to_mask(const device& gpu, nb::handle image) {
    const bool has_bools =
        nb::hasattr(image, "dtype") && nb::str{image.attr("dtype")}.equal(nb::str{"bool"});
    const tensor source{has_bools ? image.attr("view")("uint8") : nb::borrow(image), false};
    const tensor_view& view = source.get_view();
    if (view.shape.size() != 2) {
        throw error{"the mask must have the shape (height, width)"};
    }
    const image_spec spec{format::mono8, cv::Size_<std::int64_t>{view.shape[1], view.shape[0]}};
    if (!view.is_cuda) {
        const gil_release released;
        const frame result{gpu, spec.format, spec.size};
        upload(to_mat(view, spec), result);
        return result;
    }
    const cuda_stream stream{gpu, source.get_stream()};
    const frame result = stream.allocate(spec.format, spec.size);
    copy(to_frame(view, spec, stream), result);
    source.order_after(gpu, source.get_stream());
    return result;
}

}  // namespace

void bind_images(nb::module_& module) {
    nb::class_<image_spec>(module, "ImageSpec", "The format and size of an image.")
        .def(
            "__init__",
            [](image_spec* self, std::string_view name, cv::Size size, std::optional<camera> lens,
               std::optional<double> units_per_metre) {
                new (self)
                    image_spec{format::named(name), size, std::move(lens), 0, units_per_metre};
            },
            "format"_a, "size"_a, "camera"_a = nb::none(), "units_per_metre"_a = nb::none(),
            "Describes an image of a format such as 'bgr8' and a size (width, height).")
        .def_prop_ro(
            "format", [](const image_spec& self) { return self.format.name(); },
            "The name of the pixel format.")
        .def("__repr__",
             [](const image_spec& self) {
                 return std::format("<ferry.ImageSpec {}x{} {}>", self.size.width, self.size.height,
                                    self.format.name());
             })
        .def_ro("size", &image_spec::size, "The width and height.")
        .def_ro("camera", &image_spec::camera, "The image's camera, if it is known.")
        .def_ro("units_per_metre", &image_spec::units_per_metre, "The unit of depth16.")
        .def_prop_ro(
            "shape",
            [](const image_spec& self) {
                return nb::typed<nb::tuple, int, nb::ellipsis>{
                    nb::tuple{nb::cast(get_tensor_shape(self))}};
            },
            "The shape of the image's tensor.");

    nb::class_<frame>(module, "Mask", "The pixels that a reduction measures, on the device.")
        .def(
            "__init__",
            [](frame* self, const device& gpu, nb::handle image) {
                new (self) frame{copy_to_mask(gpu, image)};
            },
            "device"_a, "image"_a,
            "Copies an image of uint8, or a NumPy array of bool, in which 0 excludes a pixel. "
            "For runs on a CUDA stream, it must be a CUDA tensor of that stream.");
}

}  // namespace ferry::python

NB_MODULE(ferry, module) {
    using namespace ferry::python;
    // A plan holds the functions of its custom steps, where the garbage collector cannot see them.
    // A global plan is thus still alive at exit.
    nb::set_leak_warnings(false);
    module.doc() = "Fused image pipelines on OpenCL devices and CUDA streams.";
    module.attr("__version__") = ferry::version();
    // The latest translator takes precedence, so a base class comes first.
    const nb::exception<ferry::error> base{module, "Error", PyExc_RuntimeError};
    const nb::exception<ferry::device_error> device_error{module, "DeviceError", base};
    const nb::exception<ferry::frame_error> frame_error{module, "FrameError", base};
    bind_device(module);
    bind_cameras(module);
    bind_images(module);
    bind_steps(module);
    bind_plans(module);
    bind_streams(module);
}
