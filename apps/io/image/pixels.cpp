#include "io/image/pixels.hpp"

#include <algorithm>
#include <cstring>
#include <format>
#include <limits>
#include <span>

#include "io/image/codec.hpp"

namespace ferry::apps::image_io {
namespace {

template <typename Sample>
void unpack_row(const char* packed, int bits, std::span<Sample> samples) {
    std::uint32_t buffer = 0;
    int buffered_bits = 0;
    for (Sample& sample : samples) {
        for (; buffered_bits < bits; buffered_bits += 8) {
            buffer = (buffer << 8) | static_cast<unsigned char>(*packed++);
        }
        buffered_bits -= bits;
        sample = (buffer >> buffered_bits) & ((1U << bits) - 1);
    }
}

template <typename Sample>
void scale_samples(cv::Mat& pixels, unsigned white) {
    constexpr unsigned maximum = std::numeric_limits<Sample>::max();
    if (white == maximum) {
        return;
    }
    for (Sample& sample : std::span{pixels.ptr<Sample>(), pixels.total() * pixels.channels()}) {
        if (sample > white) {
            throw error{std::format("the sample {} exceeds the file's maxval, {}", sample, white)};
        }
        sample = (sample * maximum + white / 2) / white;
    }
}

/// The alpha of an opaque pixel.
double get_opaque_alpha(int depth) {
    switch (depth) {
    case CV_8U: return 255;
    case CV_8S: return 127;
    case CV_16U: return 65'535;
    case CV_16S: return 32'767;
    case CV_32S: return std::numeric_limits<int>::max();
    default: return 1;
    }
}

/// Multiplies each pixel's color by `get_factor(opacity)`.
cv::Mat scale_colors(const cv::Mat& pixels, double (*get_factor)(double)) {
    const double opaque = get_opaque_alpha(pixels.depth());
    cv::Mat result(pixels.size(), pixels.type());
    cv::Mat row;
    for (int y = 0; y < pixels.rows; ++y) {
        pixels.row(y).convertTo(row, CV_64F);
        for (cv::Vec4d& pixel : std::span{row.ptr<cv::Vec4d>(), row.total()}) {
            const double factor = get_factor(pixel[3] / opaque);
            pixel = pixel.mul({factor, factor, factor, 1});
        }
        row.convertTo(result.row(y), pixels.depth());
    }
    return result;
}

}  // namespace

cv::Mat select_channels(const cv::Mat& pixels, const std::vector<int>& indices) {
    std::vector<int> pairs;
    int channel_count = 0;
    for (const int index : indices) {
        pairs.insert(pairs.end(), {index, channel_count++});
    }
    cv::Mat result(pixels.size(), CV_MAKETYPE(pixels.depth(), channel_count));
    cv::mixChannels(&pixels, 1, &result, 1, pairs.data(), channel_count);
    return result;
}

cv::Mat swap_red_and_blue(const cv::Mat& pixels) {
    switch (pixels.channels()) {
    case 3: return select_channels(pixels, {2, 1, 0});
    case 4: return select_channels(pixels, {2, 1, 0, 3});
    default: return pixels;
    }
}

bool is_gray(const cv::Mat& pixels) {
    return view_bytes(select_channels(pixels, {0, 0})) ==
           view_bytes(select_channels(pixels, {1, 2}));
}

cv::Mat unpack_samples(std::string_view bytes, cv::Size size, int channel_count, int bits,
                       int row_alignment) {
    const std::size_t sample_count = static_cast<std::size_t>(size.width) * channel_count;
    const std::size_t row_bytes = (sample_count * bits + 7) / 8;
    const std::size_t stride = cv::alignSize(row_bytes, row_alignment);
    require_intact(stride * (size.height - 1) + row_bytes <= bytes.size(),
                   "it has fewer rows than its header states");
    cv::Mat pixels(size, CV_MAKETYPE(bits > 8 ? CV_16U : CV_8U, channel_count));
    for (int y = 0; y < size.height; ++y) {
        const char* const packed = &bytes[y * stride];
        if (bits == 8) {
            std::memcpy(pixels.ptr(y), packed, row_bytes);
        } else if (bits < 8) {
            unpack_row(packed, bits, std::span{pixels.ptr<uchar>(y), sample_count});
        } else {
            unpack_row(packed, bits, std::span{pixels.ptr<ushort>(y), sample_count});
        }
    }
    return pixels;
}

void scale_to_full_range(cv::Mat& pixels, unsigned white) {
    if (pixels.depth() == CV_8U) {
        scale_samples<uchar>(pixels, white);
    } else {
        scale_samples<ushort>(pixels, white);
    }
}

cv::Mat apply_palette(const cv::Mat& indices, std::vector<cv::Vec3b> palette) {
    palette.resize(256);
    const cv::Mat table{palette};
    cv::Mat pixels;
    if (is_gray(table)) {
        cv::LUT(indices, select_channels(table, {0}), pixels);
    } else {
        cv::LUT(select_channels(indices, {0, 0, 0}), table, pixels);
    }
    return pixels;
}

cv::Mat multiply_by_alpha(const cv::Mat& pixels) {
    return scale_colors(pixels, [](double opacity) { return opacity; });
}

cv::Mat divide_by_alpha(const cv::Mat& pixels) {
    return scale_colors(pixels, [](double opacity) { return opacity > 0 ? 1 / opacity : 1; });
}

std::string_view view_bytes(const cv::Mat& pixels) {
    return {pixels.ptr<char>(), pixels.total() * pixels.elemSize()};
}

}  // namespace ferry::apps::image_io
