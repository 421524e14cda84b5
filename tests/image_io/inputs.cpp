#include "image_io/inputs.hpp"

#include <algorithm>

#include <opencv2/imgcodecs.hpp>
#include <zlib.h>

namespace ferry::test {

using namespace std::string_literals;

std::string encode_with_opencv(const std::string& extension, const cv::Mat& image,
                               const std::vector<int>& parameters) {
    std::vector<uchar> bytes;
    BOOST_TEST_REQUIRE(cv::imencode(extension, image, bytes, parameters));
    return {bytes.begin(), bytes.end()};
}

cv::Mat decode_with_opencv(const std::string& bytes) {
    return cv::imdecode(std::vector<uchar>{bytes.begin(), bytes.end()}, cv::IMREAD_UNCHANGED);
}

std::string to_big_endian(std::size_t number, int byte_count) {
    std::string bytes;
    while (byte_count-- > 0) {
        bytes += static_cast<char>(number >> (8 * byte_count));
    }
    return bytes;
}

std::string to_little_endian(std::size_t number, int byte_count) {
    std::string bytes = to_big_endian(number, byte_count);
    std::ranges::reverse(bytes);
    return bytes;
}

std::string make_orientation_exif(int orientation) {
    return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01"s + to_big_endian(orientation, 2) +
           std::string(6, '\0');
}

std::string insert_app1_segment(std::string jpeg, const std::string& payload) {
    return jpeg.insert(2, "\xFF\xE1" + to_big_endian(payload.size() + 2, 2) + payload);
}

std::string insert_jpeg_exif(const std::string& jpeg, const std::string& exif) {
    return insert_app1_segment(jpeg, "Exif\0\0"s + exif);
}

std::string make_png_chunk(const std::string& type, const std::string& data) {
    const std::string body = type + data;
    return to_big_endian(data.size(), 4) + body +
           to_big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()), 4);
}

std::string insert_png_chunks(std::string png, const std::string& chunks) {
    constexpr std::size_t header_end = 33;
    return png.insert(header_end, chunks);
}

std::string make_png(int width, int bit_depth, int color_type, const std::string& row,
                     const std::string& chunks) {
    const std::string filtered = '\0' + row;
    uLongf size = compressBound(filtered.size());
    std::string compressed(size, '\0');
    compress(reinterpret_cast<Bytef*>(compressed.data()), &size,
             reinterpret_cast<const Bytef*>(filtered.data()), filtered.size());
    return "\x89PNG\r\n\x1A\n" +
           make_png_chunk("IHDR", to_big_endian(width, 4) + to_big_endian(1, 4) +
                                      to_big_endian(bit_depth, 1) + to_big_endian(color_type, 1) +
                                      "\0\0\0"s) +
           chunks + make_png_chunk("IDAT", compressed.substr(0, size)) + make_png_chunk("IEND", "");
}

cv::Mat make_samples(cv::Size size, int type) {
    if (CV_MAT_DEPTH(type) < CV_32F) {
        return make_noise(size, type);
    }
    cv::Mat samples(size, type);
    cv::RNG{}.fill(samples, cv::RNG::UNIFORM, -1e5, 1e5);
    return samples;
}

apps::decoded_image image_fixture::read_bytes(const std::string& bytes,
                                              const apps::read_options& options) const {
    std::filesystem::remove(path("input"));  // Truncating a file waits for the disk.
    return apps::read_image(write_file("input", bytes), options);
}

std::string image_fixture::write_bytes(const std::string& extension, const cv::Mat& pixels,
                                       const apps::write_options& options) const {
    apps::write_image(path("output" + extension), pixels, options);
    return read_file("output" + extension);
}

std::string image_fixture::convert_bytes(const std::string& bytes,
                                         const std::string& extension) const {
    const apps::decoded_image image = read_bytes(bytes);
    return write_bytes(extension, image.pixels, {.metadata = image.metadata});
}

}  // namespace ferry::test
