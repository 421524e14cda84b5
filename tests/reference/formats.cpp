#include "reference/formats.hpp"

#include <cmath>
#include <iomanip>
#include <string_view>

#include "reference/yuv.hpp"

namespace ferry::test {
namespace {

/// Rounds `value` to the nearest binary16 number: 11 significant bits, spaced at least 2^-24 apart.
double round_to_half(double value) {
    if (!std::isfinite(value)) {
        return value;
    }
    const double spacing = std::ldexp(1.0, std::max(std::ilogb(value), -14) - 10);
    const double rounded = std::nearbyint(value / spacing) * spacing;
    return std::abs(rounded) > 65504 ? std::copysign(INFINITY, value) : rounded;
}

/// The location of one channel of one pixel in a plane_list.
struct sample_location {
    int plane;
    int row;
    int column;  ///< In samples, not pixels.
};

/// Locates `channel` of the pixel at `position`. Channels 0 to 2 of a YUV format are Y, U and V.
sample_location locate_sample(const format& pixel_format, cv::Point position, int channel) {
    const auto [x, y] = std::pair{position.x, position.y};
    const int even_x = x - x % 2;
    const bool is_luma = channel == 0;
    switch (pixel_format.order) {
    case layout::nv12:
        return is_luma ? sample_location{0, y, x} : sample_location{1, y / 2, even_x + channel - 1};
    case layout::nv21:
        return is_luma ? sample_location{0, y, x} : sample_location{1, y / 2, even_x + 2 - channel};
    case layout::i420:
        return is_luma ? sample_location{0, y, x} : sample_location{channel, y / 2, x / 2};
    case layout::yuyv: return {0, y, is_luma ? 2 * x : 2 * (even_x + channel) - 1};
    case layout::uyvy: return {0, y, is_luma ? 2 * x + 1 : 2 * (even_x + channel) - 2};
    default: break;
    }
    return pixel_format.planar ? sample_location{channel, y, x}
                               : sample_location{0, y, x * pixel_format.channels() + channel};
}

class sample_reader {
public:
    sample_reader(const format& pixel_format, const plane_list& planes) : format_{pixel_format} {
        for (const cv::Mat& plane : planes) {
            plane.convertTo(planes_.emplace_back(), CV_64F);
        }
    }

    [[nodiscard]] double operator()(cv::Point position, int channel) const {
        const sample_location location = locate_sample(format_, position, channel);
        return planes_[location.plane].ptr<double>(location.row)[location.column];
    }

private:
    format format_;
    plane_list planes_;
};

/// The 8-bit conversion YUV = `matrix` * BGR + `offset`.
struct yuv_coding {
    cv::Matx33d matrix;
    cv::Vec3d offset;
};

yuv_coding get_yuv_coding(const format& pixel_format) {
    const bool is_full_range = pixel_format.range == yuv_range::full;
    const cv::Vec3d gains = is_full_range ? cv::Vec3d::all(1) : cv::Vec3d{219, 224, 224} / 255.0;
    return {cv::Matx33d::diag(gains) * get_yuv_matrix(pixel_format.matrix),
            {is_full_range ? 0.0 : 16.0, 128, 128}};
}

interval_pixel convert_yuv_to_bgr(const yuv_coding& coding, const interval_pixel& yuv) {
    const cv::Matx33d inverse = coding.matrix.inv();
    interval_pixel bgr{};
    for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 3; ++column) {
            bgr[row] = bgr[row] + yuv[column] * inverse(row, column) +
                       make_exact(-coding.offset[column]) * inverse(row, column);
        }
        bgr[row] = clamp_interval(bgr[row], 0, 255);
    }
    return bgr;
}

/// Returns `channel` of the 4:2:0 encoding of `bgr` at `position`. Chroma is the mean of a 2x2
/// block.
interval encode_yuv_sample(const yuv_coding& coding, const pixel_function& bgr, cv::Point position,
                           int channel) {
    const int block_side = channel == 0 ? 1 : 2;
    const cv::Point corner{position.x - position.x % block_side,
                           position.y - position.y % block_side};
    interval sum = make_exact(coding.offset[channel]);
    for (int index = 0; index < block_side * block_side; ++index) {
        const interval_pixel color =
            bgr(corner + cv::Point{index % block_side, index / block_side});
        for (int column = 0; column < 3; ++column) {
            sum = sum + clamp_interval(color[column], 0, 255) *
                            (coding.matrix(channel, column) / block_side / block_side);
        }
    }
    return sum;
}

std::string_view get_bayer_pattern(layout order) {
    switch (order) {
    case layout::bayer_rggb: return "rggb";
    case layout::bayer_bggr: return "bggr";
    case layout::bayer_gbrg: return "gbrg";
    default: return "grbg";
    }
}

/// Demosaics the pixel at `center` bilinearly: it keeps its measured color, and each other color is
/// the mean of the neighbors that measure it.
interval_pixel demosaic_pixel(const pixel_function& read_raw_pixel, cv::Size size, layout order,
                              cv::Point center) {
    const auto get_bayer_channel = [order](cv::Point position) {
        return std::string_view{"bgr"}.find(
            get_bayer_pattern(order)[2 * (position.y & 1) + (position.x & 1)]);
    };
    interval_pixel bgr{};
    std::array<int, 3> counts{};
    for (int index = 0; index < 9; ++index) {
        const cv::Point position = center + cv::Point{index % 3 - 1, index / 3 - 1};
        const std::size_t channel = get_bayer_channel(position);
        if (position == center || channel != get_bayer_channel(center)) {
            bgr[channel] = bgr[channel] + border_model{border::reflect_101}.read_pixel(
                                              read_raw_pixel, size, position)[0];
            ++counts[channel];
        }
    }
    for (int channel = 0; channel < 3; ++channel) {
        bgr[channel] = bgr[channel] * (1.0 / counts[channel]);
    }
    return bgr;
}

double round_to_depth(int depth, double value) {
    switch (depth) {
    case CV_16F: return round_to_half(static_cast<float>(value));
    case CV_32F: return static_cast<float>(value);
    default: return std::nearbyint(std::clamp(value, 0.0, get_max_value(depth)));
    }
}

bool is_sample_acceptable(const format& pixel_format, double actual, interval expected) {
    const double tolerance = pixel_format.depth == CV_8U ? 1 : 0;
    const double value = pixel_format.order == layout::depth && std::isnan(actual) ? 0 : actual;
    return value >= round_to_depth(pixel_format.depth, expected.low) - tolerance &&
           value <= round_to_depth(pixel_format.depth, expected.high) + tolerance;
}

}  // namespace

double get_max_value(int depth) {
    switch (depth) {
    case CV_8U: return 255;
    case CV_16U: return 65535;
    default: return 1;
    }
}

format get_decoded_format(const format& pixel_format) {
    return pixel_format.is_yuv() || pixel_format.is_bayer()
               ? format{layout::bgr, pixel_format.depth}
               : pixel_format;
}

reference_image decode_planes(const format& pixel_format, const plane_list& planes) {
    const cv::Size size = planes.front().size();
    const format storage_format =
        pixel_format.is_bayer() ? format{layout::mono, pixel_format.depth} : pixel_format;
    const sample_reader read_sample{storage_format, planes};
    const yuv_coding coding = get_yuv_coding(pixel_format);
    const pixel_function read_raw_pixel = [&](cv::Point position) {
        interval_pixel samples{};
        for (int channel = 0; channel < storage_format.channels(); ++channel) {
            samples[channel] = make_exact(read_sample(position, channel));
        }
        return samples;
    };
    return {size, [&](cv::Point position) {
                if (pixel_format.is_bayer()) {
                    return demosaic_pixel(read_raw_pixel, size, pixel_format.order, position);
                }
                return pixel_format.is_yuv() ? convert_yuv_to_bgr(coding, read_raw_pixel(position))
                                             : read_raw_pixel(position);
            }};
}

assertion_result check_encoded_image(const format& pixel_format, const plane_list& planes,
                                     const reference_image& expected) {
    const cv::Size size = expected.size();
    assertion_result failure{false};
    if (std::ssize(planes) != pixel_format.get_plane_count() || planes.front().size() != size ||
        planes.front().type() != pixel_format.mat_type()) {
        failure.message() << "plane count, size or type differs from the expected " << size << ' '
                          << pixel_format.name() << " image";
        return failure;
    }
    const sample_reader read_sample{pixel_format, planes};
    const yuv_coding coding = get_yuv_coding(pixel_format);
    const pixel_function pixels = expected.evaluate_pixels();
    int mismatch_count = 0;
    for (int index = 0; index < size.area(); ++index) {
        const cv::Point position{index % size.width, index / size.width};
        for (int channel = 0; channel < pixel_format.channels(); ++channel) {
            const interval expected_range =
                pixel_format.is_yuv() ? encode_yuv_sample(coding, pixels, position, channel)
                                      : pixels(position)[channel];
            if (!is_sample_acceptable(pixel_format, read_sample(position, channel),
                                      expected_range) &&
                mismatch_count++ == 0) {
                failure.message() << std::setprecision(9) << "channel " << channel << " of "
                                  << position << " is " << read_sample(position, channel)
                                  << ", expected " << expected_range.low << " to "
                                  << expected_range.high;
            }
        }
    }
    failure.message() << "; " << mismatch_count << " mismatched samples in " << size << ' '
                      << pixel_format.name();
    return mismatch_count == 0 ? assertion_result{true} : failure;
}

}  // namespace ferry::test
