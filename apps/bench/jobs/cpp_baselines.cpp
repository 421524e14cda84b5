#include "bench/jobs/cpp_baselines.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include <opencv2/core.hpp>

namespace ferry::apps::bench {
namespace {

constexpr float invalid_value = std::numeric_limits<float>::quiet_NaN();

void for_each_row(int row_count, const auto& process_row) {
    const auto process_rows = [&](const cv::Range& range) {
        for (int y = range.start; y < range.end; ++y) {
            process_row(y);
        }
    };
    cv::parallel_for_({0, row_count}, process_rows, 4 * cv::getNumThreads());
}

/// Returns NaN for 0. It has no branch, so that the calling loops are vectorized.
float to_meters(std::uint16_t raw_depth) {
    const auto meters = std::bit_cast<std::uint32_t>(0.001F * static_cast<float>(raw_depth));
    return std::bit_cast<float>(meters |
                                (raw_depth == 0 ? std::bit_cast<std::uint32_t>(invalid_value) : 0));
}

/// The rays of one row of a pinhole camera, with z = 1.
struct pinhole_row {
    pinhole_row(const cv::Matx33f& camera, float y)
        : inverse_focal_x{1 / camera(0, 0)},
          center_x{camera(0, 2)},
          ray_y{(y - camera(1, 2)) / camera(1, 1)} {}

    [[nodiscard]] cv::Point3f get_point(float x, float z) const {
        return {(x - center_x) * inverse_focal_x * z, ray_y * z, z};
    }

    float inverse_focal_x;
    float center_x;
    float ray_y;
};

/// Calls `count_row(y)` for each row, and then `write_row(y, out)` with the row's offset in
/// `points`.
void compact_rows(cv::Size size, const auto& count_row, const auto& write_row, cv::Mat& points) {
    std::vector<int> offsets(size.height + 1);
    for_each_row(size.height, [&](int y) { offsets[y + 1] = count_row(y); });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    points.create(1, size.area(), CV_32FC3);
    for_each_row(size.height, [&](int y) { write_row(y, points.ptr<cv::Point3f>() + offsets[y]); });
    points = points.colRange(0, offsets.back());
}

void store_min_depth(std::uint16_t& target, std::uint16_t raw_depth) {
    const std::atomic_ref atomic_target{target};
    std::uint16_t current = atomic_target.load(std::memory_order_relaxed);
    while ((current == 0 || raw_depth < current) &&
           !atomic_target.compare_exchange_weak(current, raw_depth, std::memory_order_relaxed)) {
    }
}

}  // namespace

void compute_cloud(const cv::Mat& depth, const cv::Mat& rays, const cv::Vec3f& origin,
                   const cv::Mat& color, cv::Mat& cloud) {
    cloud.create(depth.size(), color.empty() ? CV_32FC3 : CV_32FC4);
    for_each_row(depth.rows, [&](int y) {
        const int width = depth.cols;
        const cv::Point3f start{origin};
        const auto get_point = [start, ray = rays.ptr<cv::Point3f>(y),
                                raw_depth = depth.ptr<std::uint16_t>(y)](int x) {
            return start + ray[x] * to_meters(raw_depth[x]);
        };
        if (color.empty()) {
            auto* out = cloud.ptr<cv::Point3f>(y);
            for (int x = 0; x < width; ++x) {
                out[x] = get_point(x);
            }
            return;
        }
        const auto* bgr = color.ptr<cv::Vec3b>(y);
        auto* out = cloud.ptr<cv::Vec4f>(y);
        for (int x = 0; x < width; ++x) {
            const cv::Point3f point = get_point(x);
            const std::uint32_t bgra = bgr[x][0] | bgr[x][1] << 8U | bgr[x][2] << 16U | 255U << 24U;
            out[x] = {point.x, point.y, point.z, std::bit_cast<float>(bgra)};
        }
    });
}

void compute_pinhole_cloud(const cv::Mat& depth, const cv::Matx33f& camera, cv::Mat& cloud) {
    cloud.create(depth.size(), CV_32FC3);
    for_each_row(depth.rows, [&](int y) {
        const pinhole_row rays{camera, static_cast<float>(y)};
        const auto* raw_depth = depth.ptr<std::uint16_t>(y);
        auto* out = cloud.ptr<cv::Point3f>(y);
        for (int x = 0, width = depth.cols; x < width; ++x) {
            out[x] = rays.get_point(static_cast<float>(x), to_meters(raw_depth[x]));
        }
    });
}

void compute_pinhole_points(const cv::Mat& depth, const cv::Matx33f& camera, cv::Mat& points) {
    const auto write_row = [&](int y, cv::Point3f* out) {
        const pinhole_row rays{camera, static_cast<float>(y)};
        const auto* raw_depth = depth.ptr<std::uint16_t>(y);
        for (int x = 0, width = depth.cols; x < width; ++x) {
            if (raw_depth[x] != 0) {
                *out++ = rays.get_point(static_cast<float>(x),
                                        0.001F * static_cast<float>(raw_depth[x]));
            }
        }
    };
    compact_rows(
        depth.size(), [&](int y) { return cv::countNonZero(depth.row(y)); }, write_row, points);
}

void compact_cloud(const cv::Mat& cloud, cv::Mat& points) {
    const auto is_valid = [](const cv::Point3f& point) {
        return std::isfinite(point.x + point.y + point.z);
    };
    const auto count_row = [&](int y) {
        const auto* row = cloud.ptr<cv::Point3f>(y);
        return static_cast<int>(std::count_if(row, row + cloud.cols, is_valid));
    };
    const auto write_row = [&](int y, cv::Point3f* out) {
        const auto* row = cloud.ptr<cv::Point3f>(y);
        std::copy_if(row, row + cloud.cols, out, is_valid);
    };
    compact_rows(cloud.size(), count_row, write_row, points);
}

void register_depth(const cv::Mat& depth, const cv::Matx33f& camera, const cv::Matx34f& transform,
                    cv::Mat& registered) {
    // Without an overlap, rounding would leave gaps between adjacent rectangles.
    constexpr float overlap = 1 / 64.0F;
    registered.create(depth.size(), CV_16U);
    for_each_row(depth.rows, [&](int y) { registered.row(y).setTo(0); });
    const cv::Matx34f projection = camera * transform;
    for_each_row(depth.rows, [&](int y) {
        const pinhole_row top{camera, static_cast<float>(y) - 0.5F};
        const pinhole_row bottom{camera, static_cast<float>(y) + 0.5F};
        const auto project = [projection](const cv::Point3f& point) {
            const cv::Vec3f image = projection * cv::Vec4f{point.x, point.y, point.z, 1};
            const float inverse = 1 / image[2];
            return cv::Point3f{image[0] * inverse, image[1] * inverse, image[2]};
        };
        const auto* raw_depth = depth.ptr<std::uint16_t>(y);
        for (int x = 0; x < depth.cols; ++x) {
            if (raw_depth[x] == 0) {
                continue;
            }
            const float z = to_meters(raw_depth[x]);
            const cv::Point3f first = project(top.get_point(static_cast<float>(x) - 0.5F, z));
            const cv::Point3f last = project(bottom.get_point(static_cast<float>(x) + 0.5F, z));
            const auto distance = cv::saturate_cast<std::uint16_t>(500 * (first.z + last.z));
            const int left = std::max(cvCeil(first.x - overlap), 0);
            const int right = std::min(cvFloor(last.x + overlap), depth.cols - 1);
            const int end = std::min(cvFloor(last.y + overlap), depth.rows - 1);
            for (int row = std::max(cvCeil(first.y - overlap), 0); row <= end; ++row) {
                for (int column = left; column <= right; ++column) {
                    store_min_depth(registered.at<std::uint16_t>(row, column), distance);
                }
            }
        }
    });
}

void convert_disparity(const cv::Mat& disparity, float numerator, cv::Mat& depth) {
    depth.create(disparity.size(), CV_32F);
    for_each_row(depth.rows, [&](int y) {
        const auto* in = disparity.ptr<std::uint16_t>(y);
        auto* out = depth.ptr<float>(y);
        const float dividend = numerator;  // A local copy cannot alias `out`.
        for (int x = 0, width = depth.cols; x < width; ++x) {
            out[x] = in[x] > 0 ? dividend / static_cast<float>(in[x]) : 0;
        }
    });
}

void unpack_12_bits(const cv::Mat& packed, cv::Mat& words) {
    words.create(packed.rows, packed.cols / 3 * 2, CV_16U);
    cv::parallel_for_({0, words.rows}, [&](const cv::Range& rows) {
        for (int y = rows.start; y < rows.end; ++y) {
            const auto* const blocks = packed.ptr<cv::Vec3b>(y);
            auto* const pairs = words.ptr<cv::Vec2w>(y);
            for (int x = 0, count = words.cols / 2; x < count; ++x) {
                pairs[x][0] = static_cast<ushort>(blocks[x][0] * 16 + blocks[x][2] % 16);
                pairs[x][1] = static_cast<ushort>(blocks[x][1] * 16 + blocks[x][2] / 16);
            }
        }
    });
}

void look_up_words(const cv::Mat& words, const cv::Mat& table, cv::Mat& bytes) {
    bytes.create(words.size(), CV_8UC(words.channels()));
    cv::parallel_for_({0, words.rows}, [&](const cv::Range& rows) {
        for (int y = rows.start; y < rows.end; ++y) {
            std::transform(words.ptr<ushort>(y),
                           words.ptr<ushort>(y, words.cols - 1) + words.channels(), bytes.ptr(y),
                           [entries = table.ptr()](ushort word) { return entries[word]; });
        }
    });
}

}  // namespace ferry::apps::bench
