#pragma once

#include <string>
#include <vector>

#include "io/image/read_image.hpp"
#include "io/image/write_image.hpp"
#include "support/file_fixture.hpp"
#include "support/images.hpp"

// Builds image files without the code under test.

namespace ferry::test {

[[nodiscard]] std::string encode_with_opencv(const std::string& extension, const cv::Mat& image,
                                             const std::vector<int>& parameters = {});
[[nodiscard]] cv::Mat decode_with_opencv(const std::string& bytes);

[[nodiscard]] std::string to_big_endian(std::size_t number, int byte_count);
[[nodiscard]] std::string to_little_endian(std::size_t number, int byte_count);

/// EXIF data with only an Orientation tag.
[[nodiscard]] std::string make_orientation_exif(int orientation);
[[nodiscard]] std::string insert_app1_segment(std::string jpeg, const std::string& payload);
[[nodiscard]] std::string insert_jpeg_exif(const std::string& jpeg, const std::string& exif);

[[nodiscard]] std::string make_png_chunk(const std::string& type, const std::string& data);
/// Inserts `chunks` after IHDR.
[[nodiscard]] std::string insert_png_chunks(std::string png, const std::string& chunks);
/// A PNG of one unfiltered `row`, with `chunks` before the pixels.
[[nodiscard]] std::string make_png(int width, int bit_depth, int color_type, const std::string& row,
                                   const std::string& chunks = {});

/// An image of one row.
template <typename Pixel>
[[nodiscard]] cv::Mat make_row(const std::vector<Pixel>& pixels) {
    return cv::Mat{pixels, true}.reshape(0, 1);
}

/// Random samples that are finite, unlike those of noise().
[[nodiscard]] cv::Mat make_samples(cv::Size size, int type);

struct image_fixture : file_fixture {
    /// Reads `bytes` as a file named "input".
    [[nodiscard]] apps::decoded_image read_bytes(const std::string& bytes,
                                                 const apps::read_options& options = {}) const;

    /// Writes a file with `extension`, and returns its bytes.
    [[nodiscard]] std::string write_bytes(const std::string& extension, const cv::Mat& pixels,
                                          const apps::write_options& options = {}) const;

    /// Reads `bytes`, and writes the pixels and metadata to a file with `extension`.
    [[nodiscard]] std::string convert_bytes(const std::string& bytes,
                                            const std::string& extension) const;
};

}  // namespace ferry::test
