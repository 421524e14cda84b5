// The conversions of tensor.hpp.

#include <algorithm>
#include <limits>

#include "interop/tensor/strided_images.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;

namespace {

enum type_code : std::uint8_t { signed_code, unsigned_code, float_code };

/// Indexed by depth, from CV_8U to CV_16F.
constexpr auto tensor_elements = std::to_array<tensor_element>({{unsigned_code, 8},
                                                                {signed_code, 8},
                                                                {unsigned_code, 16},
                                                                {signed_code, 16},
                                                                {signed_code, 32},
                                                                {float_code, 32},
                                                                {float_code, 64},
                                                                {float_code, 16}});

}  // namespace

int get_mat_depth(tensor_element element) {
    const auto* const match = std::ranges::find_if(tensor_elements, [&](tensor_element known) {
        return known.code == element.code && known.bits == element.bits && element.lanes == 1;
    });
    if (match == tensor_elements.end()) {
        constexpr std::array names{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
        const bool has_name = element.code >= 0 && element.code < std::ssize(names);
        fail(
            "the tensor's elements are {}{}, expected 8-bit or 16-bit integers, int32, float16, "
            "float32 or float64",
            has_name ? names.at(element.code) : "custom", element.bits * element.lanes);
    }
    return static_cast<int>(match - tensor_elements.begin());
}

tensor_element get_tensor_element(int depth) {
    if (depth < 0 || depth >= std::ssize(tensor_elements)) {
        fail("depth is {}, expected CV_8U to CV_16F", depth);
    }
    return tensor_elements.at(depth);
}

bool is_cuda_device_type(int device_type) {
    enum type : std::uint8_t { cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13 };
    if (device_type != cpu && device_type != cuda && device_type != cuda_host &&
        device_type != cuda_managed) {
        fail("the tensor has DLPack's device type {}, expected the host or CUDA", device_type);
    }
    return device_type == cuda || device_type == cuda_managed;
}

std::vector<std::int64_t> get_tensor_shape(const image_spec& spec, std::optional<int> batch_size) {
    const cv::Size extent = spec.format.planar ? spec.size : spec.format.mat_size(spec.size);
    std::vector<std::int64_t> shape;
    shape.reserve(4);
    if (batch_size) {
        shape.push_back(*batch_size);
    }
    if (spec.format.planar) {
        shape.push_back(spec.format.channels());
    }
    shape.push_back(extent.height);
    shape.push_back(extent.width);
    if (const int channel_count = CV_MAT_CN(spec.format.mat_type()); channel_count > 1) {
        shape.push_back(channel_count);
    }
    return shape;
}

std::optional<int> get_batch_size(const tensor_view& tensor, const image_spec& spec) {
    const std::vector<std::int64_t>& shape = tensor.shape;
    const bool has_channel_axis = spec.format.planar || CV_MAT_CN(spec.format.mat_type()) > 1;
    const cv::Size extent = spec.format.mat_size(spec.size);
    const bool has_unit_channel_axis =
        std::ranges::equal(shape, std::array{extent.height, extent.width, 1});
    if (shape.size() <= (has_channel_axis || has_unit_channel_axis ? 3U : 2U)) {
        return std::nullopt;
    }
    if (shape.front() < 0 || shape.front() > std::numeric_limits<int>::max()) {
        fail("the batch has {} images, expected less than 2^31", shape.front());
    }
    return static_cast<int>(shape.front());
}

cv::Mat to_mat(const tensor_view& tensor, const image_spec& spec) {
    const detail::strided_images images{tensor, spec, "the tensor"};
    images.require_count(1);
    return images.read_mat(0);
}

cv::Mat to_mat(const tensor_view& tensor) {
    return detail::strided_images{tensor}.read_mat(0);
}

frame to_frame(const tensor_view& tensor, const image_spec& spec, const cuda_stream& stream) {
    const detail::strided_images images{tensor, spec, "the tensor"};
    images.require_count(1);
    return images.wrap_image(stream, 0);
}

}  // namespace ferry
