#include "support/images.hpp"

namespace ferry::test {
namespace {

constexpr std::size_t page_size = 4096;
constexpr int guard_value = 171;

cv::Mat make_guard_bytes(std::size_t count) {
    return make_constant_image({static_cast<int>(count), 1}, guard_value);
}

std::size_t get_pitch(const cv::Mat& pixels, placement layout) {
    return pixels.cols * pixels.elemSize() + layout.padding;
}

/// Leaves at least a page of guards on either side, wherever the memory starts.
std::size_t get_guarded_size(const cv::Mat& pixels, placement layout) {
    return get_pitch(pixels, layout) * pixels.rows + layout.shift + 3 * page_size;
}

/// Returns one row of `count` guard bytes, with `pixels` copied to the offset and pitch of `plane`.
cv::Mat embed_in_guard_bytes(const cv::Mat& pixels, std::size_t count, plane_placement plane) {
    cv::Mat bytes = make_guard_bytes(count);
    pixels.copyTo(cv::Mat{pixels.size(), pixels.type(), bytes.data + plane.offset, plane.pitch});
    return bytes;
}

cv::Mat read_buffer(const ferry::device& device, const compute::buffer& buffer) {
    cv::Mat bytes = make_guard_bytes(buffer.size());
    device.queue().enqueue_read_buffer(buffer, 0, buffer.size(), bytes.data);
    return bytes;
}

void write_buffer(const ferry::device& device, const compute::buffer& buffer, const cv::Mat& pixels,
                  plane_placement plane) {
    const cv::Mat bytes = embed_in_guard_bytes(pixels, buffer.size(), plane);
    device.queue().enqueue_write_buffer(buffer, 0, buffer.size(), bytes.data);
}

}  // namespace

std::vector<int> get_all_mat_types() {
    std::vector<int> types;
    for (const int depth : {CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_16F, CV_32F, CV_64F}) {
        for (int channels = 1; channels <= 4; ++channels) {
            types.push_back(CV_MAKETYPE(depth, channels));
        }
    }
    return types;
}

cv::Mat make_noise(cv::Size size, int type, int seed) {
    cv::Mat image{size, type};
    cv::Mat bytes{cv::Size{size.width * CV_ELEM_SIZE(type), size.height}, CV_8UC1, image.data};
    cv::RNG{static_cast<std::uint64_t>(seed)}.fill(bytes, cv::RNG::UNIFORM, 0, 256);
    return image;
}

cv::Mat make_constant_image(cv::Size size, int value) {
    return {size, CV_8UC1, cv::Scalar::all(value)};
}

guarded_mat::guarded_mat(const cv::Mat& pixels, placement layout)
    : memory_{make_guard_bytes(get_guarded_size(pixels, layout))},
      image_{pixels.size(), pixels.type(),
             cv::alignPtr(memory_.data + page_size, page_size) + layout.shift,
             get_pitch(pixels, layout)} {
    pixels.copyTo(image_);
}

assertion_result guarded_mat::check_contents(const cv::Mat& expected) const {
    const auto offset = static_cast<std::size_t>(image_.data - memory_.data);
    return check_bytes_equal(
        memory_, embed_in_guard_bytes(expected, memory_.total(), {offset, image_.step[0]}));
}

guarded_frame::guarded_frame(const ferry::device& device, const cv::Mat& pixels, placement layout)
    : buffer_{device.context(), get_guarded_size(pixels, layout)} {
    const plane_placement plane{page_size + layout.shift, get_pitch(pixels, layout)};
    write_buffer(device, buffer_, pixels, plane);
    frame_ = {device, buffer_, format::of(pixels.type()), pixels.size(), plane};
}

assertion_result guarded_frame::check_contents(const cv::Mat& expected) const {
    return check_bytes_equal(
        read_buffer(frame_.device(), buffer_),
        embed_in_guard_bytes(expected, buffer_.size(), {frame_.offset(), frame_.pitch()}));
}

cv::Mat read_raw_plane(const frame& source, int plane) {
    const cv::Mat bytes = read_buffer(source.device(), source.buffer());
    return cv::Mat{source.format().plane_size(plane, source.size()),
                   source.format().plane_type(plane), bytes.data + source.offset(plane),
                   source.pitch(plane)}
        .clone();
}

frame make_raw_frame(const ferry::device& device, const cv::Mat& pixels,
                     const frame_options& options) {
    frame result{device, format::of(pixels.type()), pixels.size(), options};
    write_buffer(device, result.buffer(), pixels, {result.offset(), result.pitch()});
    return result;
}

}  // namespace ferry::test
