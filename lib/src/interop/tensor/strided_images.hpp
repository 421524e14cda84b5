#pragma once

#include <array>
#include <string_view>

#include <ferry/tensor.hpp>

namespace ferry::detail {

/// A tensor, read as images of one format and size.
class strided_images {
public:
    /// Throws an error that starts with `name` unless `tensor` holds images of `spec`.
    strided_images(const tensor_view& tensor, const image_spec& spec, std::string_view name);
    /// Reads the host `tensor` as one matrix of any size.
    explicit strided_images(const tensor_view& tensor);

    [[nodiscard]] bool is_cuda() const { return is_cuda_; }
    [[nodiscard]] image_spec get_spec() const { return {format_, size_}; }
    [[nodiscard]] int get_count() const { return static_cast<int>(lengths_[image_axis]); }
    /// Throws unless there are `expected_count` images.
    void require_count(int expected_count) const;

    /// Returns true if the address ranges of the two tensors intersect.
    [[nodiscard]] bool may_overlap(const strided_images& other) const;

    /// Returns a stacked matrix over image `index`, or an empty one if the strides do not allow it.
    [[nodiscard]] cv::Mat view_mat(int index) const;
    /// Returns view_mat(), or else a copy.
    [[nodiscard]] cv::Mat read_mat(int index) const;
    /// Copies the continuous, stacked `image` to image `index`.
    void write_mat(const cv::Mat& image, int index) const;

    /// Returns a frame over image `index` in CUDA memory.
    [[nodiscard]] frame wrap_image(const cuda_stream& stream, int index) const;
    /// Returns a batch over all images in CUDA memory.
    [[nodiscard]] frame wrap_batch(const cuda_stream& stream) const;

private:
    enum axis : std::uint8_t { image_axis, plane_axis, row_axis, column_axis, channel_axis };
    static constexpr std::size_t axis_count = 5;

    /// Assigns the strides of `tensor` to the axes that are longer than 1, in order. Returns false
    /// if the lengths of those differ.
    [[nodiscard]] bool assign_strides(const tensor_view& tensor);
    [[nodiscard]] std::byte* get_data(int index) const;
    /// Returns the address of the lowest byte, and that after the highest.
    [[nodiscard]] std::pair<std::intptr_t, std::intptr_t> get_address_range() const;
    /// Returns true if the axes from `first` on have the strides of a packed tensor.
    [[nodiscard]] bool is_packed_from(std::size_t first) const;
    /// Returns true if the elements of a row are adjacent, and the rows follow each other.
    [[nodiscard]] bool has_pitched_rows() const;
    /// Calls `visit(address, packed_offset, byte_count)` for each element of image `index`.
    void visit_elements(int index, const auto& visit) const;

    std::string_view name_;
    std::byte* data_;
    bool is_cuda_;
    int depth_;
    format format_{};
    cv::Size size_{};
    std::array<std::int64_t, axis_count> lengths_{};
    std::array<std::int64_t, axis_count> strides_{};  // In bytes.
};

}  // namespace ferry::detail
