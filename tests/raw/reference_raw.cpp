#include "raw/reference_raw.hpp"

#include <algorithm>
#include <cmath>

namespace ferry::test {
namespace {

enum color_index : std::uint8_t { blue, green, red };

const cv::Point horizontal{1, 0};
const cv::Point vertical{0, 1};

/// Returns the pixel at `position`, with a reflect_101 border.
template <class T>
const T& read_pixel(const cv::Mat_<T>& image, cv::Point position) {
    return image(cv::borderInterpolate(position.y, image.rows, cv::BORDER_REFLECT_101),
                 cv::borderInterpolate(position.x, image.cols, cv::BORDER_REFLECT_101));
}

void for_each_position(cv::Size size, const std::function<void(cv::Point)>& action) {
    for (int index = 0; index < size.area(); ++index) {
        action({index % size.width, index / size.width});
    }
}

int get_measured_color(layout pattern, cv::Point position) {
    return std::array{red, green, green, blue}.at(get_site_index(pattern, position));
}

/// Applies the filters in figure 2 of the paper, which are given here in sixteenths.
cv::Mat3d demosaic_malvar(const cv::Mat1d& mosaic, layout pattern) {
    using filter = cv::Matx<double, 5, 5>;
    // clang-format off
    const filter green_filter{0, 0, -2, 0, 0,  0, 0, 4, 0, 0,  -2, 4, 8, 4, -2,  0, 0, 4, 0, 0,  0, 0, -2, 0, 0};
    const filter row_filter{0, 0, 1, 0, 0,  0, -2, 0, -2, 0,  -2, 8, 10, 8, -2,  0, -2, 0, -2, 0,  0, 0, 1, 0, 0};
    const filter diagonal_filter{0, 0, -3, 0, 0,  0, 4, 0, 4, 0,  -3, 0, 12, 0, -3,  0, 4, 0, 4, 0,  0, 0, -3, 0, 0};
    // clang-format on
    cv::Mat3d bgr{mosaic.size()};
    for_each_position(mosaic.size(), [&](cv::Point center) {
        filter window;
        for_each_position({5, 5}, [&](cv::Point tap) {
            window(tap.y, tap.x) = read_pixel(mosaic, center + tap - cv::Point{2, 2}) / 16;
        });
        for (const int color : {blue, green, red}) {
            const auto is_measured_at = [&](cv::Point offset) {
                return get_measured_color(pattern, center + offset) == color;
            };
            filter weights = diagonal_filter;
            if (color == green) {
                weights = green_filter;
            } else if (is_measured_at(horizontal) || is_measured_at(vertical)) {
                weights = is_measured_at(horizontal) ? row_filter : row_filter.t();
            }
            bgr(center)[color] = is_measured_at({}) ? mosaic(center) : weights.dot(window);
        }
    });
    return bgr;
}

/// The steps of Menon's algorithm, on whole BGR images.
class menon_reference {
public:
    menon_reference(const cv::Mat1d& mosaic, layout pattern)
        : mosaic_{mosaic}, pattern_{pattern}, bgr_(mosaic.size(), cv::Vec3d{}) {
        for_each_position(mosaic.size(), [&](cv::Point center) {
            bgr_(center)[green] = estimate_green(center, select_direction(center));
            bgr_(center)[get_color(center)] = mosaic(center);
        });
        interpolate_at_green_sites();
        interpolate_at_other_sites([&](cv::Point center) { return red - get_color(center); }, 0);
        interpolate_at_other_sites([](cv::Point /*center*/) { return green; }, 1);
        interpolate_at_green_sites();
        interpolate_at_other_sites([&](cv::Point center) { return red - get_color(center); }, 1);
    }

    [[nodiscard]] const cv::Mat3d& get_result() const { return bgr_; }

private:
    [[nodiscard]] int get_color(cv::Point position) const {
        return get_measured_color(pattern_, position);
    }

    [[nodiscard]] double estimate_green(cv::Point center, cv::Point along) const {
        double sum = 0;
        for (int offset = -2; const double weight : {-0.25, 0.5, 0.5, 0.5, -0.25}) {
            sum += weight * read_pixel(mosaic_, center + along * offset++);
        }
        return sum;
    }

    [[nodiscard]] double sum_gradients(cv::Point center, cv::Point along) const {
        const auto get_chroma = [&](cv::Point position) {
            return read_pixel(mosaic_, position) - estimate_green(position, along);
        };
        double sum = 0;
        // Each term has its offsets along and across the direction, and its weight.
        for (const cv::Vec3i& term : {cv::Vec3i{-2, -2, 1},
                                      {0, -2, 1},
                                      {-1, -1, 1},
                                      {-2, 0, 3},
                                      {0, 0, 3},
                                      {-1, 1, 1},
                                      {-2, 2, 1},
                                      {0, 2, 1}}) {
            const cv::Point start =
                center + along * term[0] + cv::Point{along.y, along.x} * term[1];
            sum += term[2] * std::abs(get_chroma(start) - get_chroma(start + 2 * along));
        }
        return sum;
    }

    [[nodiscard]] cv::Point select_direction(cv::Point center) const {
        return sum_gradients(center, vertical) >= sum_gradients(center, horizontal) ? horizontal
                                                                                    : vertical;
    }

    /// Sets `color` at `center` from the mean of its differences to the measured color.
    void interpolate(cv::Point center, int color, cv::Point along, double center_weight) {
        const auto get_difference = [&](cv::Point position) {
            return read_pixel(bgr_, position)[color] -
                   read_pixel(bgr_, position)[get_color(center)];
        };
        bgr_(center)[color] =
            mosaic_(center) + (get_difference(center - along) + get_difference(center + along) +
                               center_weight * get_difference(center)) /
                                  (2 + center_weight);
    }

    void interpolate_at_green_sites() {
        for_each_position(mosaic_.size(), [&](cv::Point center) {
            if (get_color(center) == green) {
                interpolate(center, get_color(center + horizontal), horizontal, 0);
                interpolate(center, get_color(center + vertical), vertical, 0);
            }
        });
    }

    void interpolate_at_other_sites(const std::function<int(cv::Point)>& select_color,
                                    double center_weight) {
        for_each_position(mosaic_.size(), [&](cv::Point center) {
            if (get_color(center) != green) {
                interpolate(center, select_color(center), select_direction(center), center_weight);
            }
        });
    }

    cv::Mat1d mosaic_;
    layout pattern_;
    cv::Mat3d bgr_;
};

}  // namespace

int get_site_index(layout pattern, cv::Point position) {
    const auto red_index =
        static_cast<int>(std::ranges::find(all_bayer_layouts, pattern) - all_bayer_layouts.begin());
    return 2 * ((position.y + red_index / 2) & 1) + ((position.x + red_index) & 1);
}

cv::Mat1w make_random_codes(cv::Size size, int bits) {
    cv::Mat1w codes{size};
    cv::RNG{7}.fill(codes, cv::RNG::UNIFORM, 0, 1 << bits);
    return codes;
}

cv::Mat1b pack_codes(const cv::Mat1w& codes, const format& packed_format) {
    const int bits = packed_format.bits;
    std::vector<bool> stream;
    const auto append_bits = [&](int value, int count) {
        for (int bit = 0; bit < count; ++bit) {
            stream.push_back((value >> bit & 1) != 0);
        }
    };
    const std::size_t block_size =
        bits == 12 || packed_format.packing == sample_packing::gige ? 2 : 4;
    for (std::size_t first = 0; first < codes.total(); first += block_size) {
        const std::span block{codes[0] + first, block_size};
        if (packed_format.packing == sample_packing::gige) {
            const int low_mask = (1 << (bits - 8)) - 1;
            append_bits(block[0] >> (bits - 8), 8);
            append_bits((block[0] & low_mask) | (block[1] & low_mask) << 4, 8);
            append_bits(block[1] >> (bits - 8), 8);
            continue;
        }
        const int high_bit_count = packed_format.packing == sample_packing::csi2 ? 8 : 0;
        for (const int code : block) {
            append_bits(code >> (bits - 8), high_bit_count);
        }
        for (const int code : block) {
            append_bits(code, bits - high_bit_count);
        }
    }
    std::vector<std::uint8_t> bytes(stream.size() / 8);
    for (std::size_t index = 0; index < stream.size(); ++index) {
        bytes[index / 8] |= stream[index] ? 1 << index % 8 : 0;
    }
    return cv::Mat(bytes, true).reshape(1, codes.rows);
}

cv::Mat3d demosaic_reference(const cv::Mat1d& mosaic, layout pattern, demosaic_method method) {
    return method == demosaic_method::malvar ? demosaic_malvar(mosaic, pattern)
                                             : menon_reference{mosaic, pattern}.get_result();
}

double encode_srgb(double value) {
    value = std::clamp(value, 0.0, 1.0);
    return value <= 0.0031308 ? 12.92 * value : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
}

}  // namespace ferry::test
