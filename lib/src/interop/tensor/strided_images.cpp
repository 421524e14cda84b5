#include "interop/tensor/strided_images.hpp"

#include <cstring>
#include <limits>
#include <ranges>

#include <ferry/detail/join.hpp>

#include "memory/format_traits.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

std::string describe_tensor(std::span<const std::int64_t> shape, int depth) {
    const auto [code, bits, lanes] = get_tensor_element(depth);
    const auto to_text = [](std::int64_t length) { return std::to_string(length); };
    return std::format("{}{} of shape ({})", std::array{"int", "uint", "float"}.at(code), bits,
                       join(shape | std::views::transform(to_text), ", "));
}

}  // namespace

strided_images::strided_images(const tensor_view& tensor, const image_spec& spec,
                               std::string_view name)
    : name_{name},
      data_{static_cast<std::byte*>(tensor.data)},
      is_cuda_{tensor.is_cuda},
      depth_{tensor.depth},
      format_{spec.format},
      size_{spec.size} {
    const std::optional<int> batch_size = get_batch_size(tensor, spec);
    const cv::Size extent = format_.planar ? size_ : format_.mat_size(size_);
    lengths_ = {batch_size.value_or(1), format_.planar ? format_.channels() : 1, extent.height,
                extent.width, CV_MAT_CN(format_.mat_type())};
    if (depth_ != format_.depth || !assign_strides(tensor)) {
        fail("{} is {}, expected {} for {}x{} {}", name, describe_tensor(tensor.shape, depth_),
             describe_tensor(get_tensor_shape(spec, batch_size), format_.depth), size_.width,
             size_.height, format_.name());
    }
}

strided_images::strided_images(const tensor_view& tensor)
    : name_{"the matrix"},
      data_{static_cast<std::byte*>(tensor.data)},
      is_cuda_{tensor.is_cuda},
      depth_{tensor.depth},
      lengths_{1, 1, 1, 1, 1} {
    const auto is_valid_length = [](std::int64_t length) {
        return length >= 1 && length <= std::numeric_limits<int>::max();
    };
    std::ranges::copy(tensor.shape | std::views::take(3), lengths_.begin() + row_axis);
    if (tensor.shape.size() > 3 || !std::ranges::all_of(tensor.shape, is_valid_length) ||
        lengths_[channel_axis] > 4 || !assign_strides(tensor)) {
        fail("the matrix is {}, expected rows, columns and up to 4 channels, and no batch axis",
             describe_tensor(tensor.shape, depth_));
    }
}

bool strided_images::assign_strides(const tensor_view& tensor) {
    if (!tensor.strides.empty() && tensor.strides.size() != tensor.shape.size()) {
        fail("{} has {} strides, expected {}", name_, tensor.strides.size(), tensor.shape.size());
    }
    const std::int64_t element_bytes = CV_ELEM_SIZE1(depth_);
    std::size_t remaining_count = tensor.shape.size();
    const auto skip_unit_axes = [&] {
        while (remaining_count > 0 && tensor.shape[remaining_count - 1] == 1) {
            --remaining_count;
        }
    };
    std::int64_t packed_stride = element_bytes;
    for (std::size_t current = axis_count; current-- > 0;) {
        strides_.at(current) = packed_stride;
        if (lengths_.at(current) != 1) {
            skip_unit_axes();
            if (remaining_count == 0 || tensor.shape[remaining_count - 1] != lengths_.at(current)) {
                return false;
            }
            --remaining_count;
            if (!tensor.strides.empty()) {
                strides_.at(current) = tensor.strides[remaining_count] * element_bytes;
            }
        }
        packed_stride = strides_.at(current) * lengths_.at(current);
    }
    skip_unit_axes();
    return remaining_count == 0;
}

void strided_images::require_count(int expected_count) const {
    if (get_count() != expected_count) {
        fail("{} holds {} images, expected {}", name_, get_count(), expected_count);
    }
}

std::byte* strided_images::get_data(int index) const {
    return data_ + index * strides_[image_axis];
}

std::pair<std::intptr_t, std::intptr_t> strided_images::get_address_range() const {
    auto first = reinterpret_cast<std::intptr_t>(data_);
    std::intptr_t end = first + CV_ELEM_SIZE1(depth_);
    for (std::size_t current = 0; current < axis_count; ++current) {
        const std::int64_t extent = (lengths_.at(current) - 1) * strides_.at(current);
        (extent < 0 ? first : end) += extent;
    }
    return {first, end};
}

bool strided_images::may_overlap(const strided_images& other) const {
    const auto [first, end] = get_address_range();
    const auto [other_first, other_end] = other.get_address_range();
    return first < other_end && other_first < end;
}

bool strided_images::is_packed_from(std::size_t first) const {
    std::int64_t packed_stride = CV_ELEM_SIZE1(depth_);
    for (std::size_t current = axis_count; current-- > first;) {
        if (strides_.at(current) != packed_stride) {
            return false;
        }
        packed_stride *= lengths_.at(current);
    }
    return true;
}

bool strided_images::has_pitched_rows() const {
    return is_packed_from(has_uniform_pitch(format_) ? column_axis : row_axis) &&
           strides_[row_axis] >= lengths_[column_axis] * strides_[column_axis];
}

cv::Mat strided_images::view_mat(int index) const {
    if (is_cuda_) {
        fail("{} is in CUDA memory, expected the host's", name_);
    }
    if (!has_pitched_rows() || strides_[plane_axis] != lengths_[row_axis] * strides_[row_axis] ||
        reinterpret_cast<std::uintptr_t>(data_) % CV_ELEM_SIZE1(depth_) != 0) {
        return {};
    }
    return {static_cast<int>(lengths_[plane_axis] * lengths_[row_axis]),
            static_cast<int>(lengths_[column_axis]),
            CV_MAKETYPE(depth_, static_cast<int>(lengths_[channel_axis])), get_data(index),
            static_cast<std::size_t>(strides_[row_axis])};
}

void strided_images::visit_elements(int index, const auto& visit) const {
    const auto visit_with_size = [&](auto element_bytes) {
        const auto [image_count, plane_count, row_count, column_count, channel_count] = lengths_;
        const auto [image_step, plane_step, row_step, column_step, channel_step] = strides_;
        std::size_t offset = 0;
        for (std::int64_t row = 0; row < plane_count * row_count; ++row) {
            std::byte* const start =
                get_data(index) + row / row_count * plane_step + row % row_count * row_step;
            for (std::int64_t column = 0; column < column_count; ++column) {
                for (std::int64_t channel = 0; channel < channel_count; ++channel) {
                    visit(start + column * column_step + channel * channel_step, offset,
                          element_bytes);
                    offset += element_bytes;
                }
            }
        }
    };
    // With a constant size, each copy is one instruction.
    switch (CV_ELEM_SIZE1(depth_)) {
    case 1: visit_with_size(std::integral_constant<std::size_t, 1>{}); break;
    case 2: visit_with_size(std::integral_constant<std::size_t, 2>{}); break;
    case 4: visit_with_size(std::integral_constant<std::size_t, 4>{}); break;
    default: visit_with_size(std::integral_constant<std::size_t, 8>{});
    }
}

cv::Mat strided_images::read_mat(int index) const {
    cv::Mat image = view_mat(index);
    if (image.empty()) {
        image.create(static_cast<int>(lengths_[plane_axis] * lengths_[row_axis]),
                     static_cast<int>(lengths_[column_axis]),
                     CV_MAKETYPE(depth_, static_cast<int>(lengths_[channel_axis])));
        visit_elements(index, [data = image.data](const std::byte* element, std::size_t offset,
                                                  std::size_t byte_count) {
            std::memcpy(data + offset, element, byte_count);
        });
    }
    return image;
}

void strided_images::write_mat(const cv::Mat& image, int index) const {
    visit_elements(
        index, [data = image.data](std::byte* element, std::size_t offset, std::size_t byte_count) {
            std::memcpy(element, data + offset, byte_count);
        });
}

frame strided_images::wrap_image(const cuda_stream& stream, int index) const {
    if (!is_cuda_) {
        fail("{} is in the host's memory, expected CUDA memory", name_);
    }
    const auto pitch = static_cast<std::size_t>(strides_[row_axis]);
    if (!has_pitched_rows() || strides_[plane_axis] < lengths_[row_axis] * strides_[row_axis]) {
        fail("{} is a CUDA tensor whose axes are permuted, reversed or stepped; make it contiguous",
             name_);
    }
    if (!format_.planar) {
        return stream.wrap(get_data(index), format_, size_, pitch);
    }
    std::array<plane_placement, 4> planes;
    for (std::size_t plane = 0; plane < planes.size(); ++plane) {
        planes.at(plane) = {plane * strides_[plane_axis], pitch};
    }
    return stream.wrap(get_data(index), format_, size_,
                       std::span{planes}.first(lengths_[plane_axis]));
}

frame strided_images::wrap_batch(const cuda_stream& stream) const {
    if (!is_packed_from(image_axis)) {
        fail("{} is a CUDA batch with gaps or permuted axes; make it contiguous", name_);
    }
    return stream.wrap_batch(data_, {format_, size_}, get_count());
}

}  // namespace ferry::detail
