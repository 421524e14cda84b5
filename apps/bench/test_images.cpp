#include "bench/test_images.hpp"

#include <cmath>

#include <opencv2/imgproc.hpp>

#include <ferry/error.hpp>

#include "bench/jobs/cpp_baselines.hpp"
#include "bench/jobs/lenses.hpp"

namespace ferry::apps::bench {
namespace {

/// Returns random colors at 1/8 of `size`. Enlarged, they have steep gradients everywhere, which
/// expose any error in a sampling position.
cv::Mat make_texture(cv::Size size) {
    constexpr int cell_size = 8;
    cv::Mat cells(size / cell_size + cv::Size{2, 2}, CV_8UC3);
    cv::RNG{}.fill(cells, cv::RNG::UNIFORM, 0, 256);
    return cells;
}

cv::Mat convert_color(const cv::Mat& image, int code) {
    cv::Mat result;
    cv::cvtColor(image, result, code);
    return result;
}

cv::Mat convert_to_nv12(const cv::Mat& bgr) {
    cv::Mat yuv = convert_color(bgr, cv::COLOR_BGR2YUV_I420);
    const cv::Mat chroma = yuv.rowRange(bgr.rows, yuv.rows);
    const cv::Mat interleaved = chroma.reshape(1, 2).t();
    interleaved.reshape(1, chroma.rows).copyTo(chroma);
    return yuv;
}

cv::Mat convert_to_yuyv(const cv::Mat& bgr) {
    const cv::Mat_<uchar> nv12 = convert_to_nv12(bgr);
    cv::Mat_<cv::Vec2b> yuyv(bgr.size());
    yuyv.forEach([&](cv::Vec2b& pixel, const int* index) {
        pixel = {nv12(index[0], index[1]), nv12(bgr.rows + index[0] / 2, index[1])};
    });
    return yuyv;
}

cv::Mat convert_to_rggb(const cv::Mat& bgr) {
    cv::Mat_<uchar> mosaic(bgr.size());
    mosaic.forEach([&](uchar& pixel, const int* index) {
        pixel = bgr.at<cv::Vec3b>(index[0], index[1])[2 - index[0] % 2 - index[1] % 2];
    });
    return mosaic;
}

/// Returns the depths in millimeters of a floor and two boxes. Holes cover a tenth of the pixels.
cv::Mat make_depth_scene(cv::Size size) {
    cv::Mat_<ushort> depth(size);
    depth.forEach([&](ushort& value, const int* index) {
        const double x = 1.0 * index[1] / size.width;
        const double y = 1.0 * index[0] / size.height;
        const bool is_on_box = y > 0.3 && y < 0.7 && std::fmod(x, 0.5) > 0.3;
        value = cv::saturate_cast<ushort>(is_on_box ? 1200 + 300 * x : 4000 - 2000 * y);
    });
    cv::Mat noise;
    cv::resize(convert_color(make_texture(size / 2), cv::COLOR_BGR2GRAY), noise, size);
    return depth.setTo(0, noise < 85);
}

cv::Mat make_cloud_scene(cv::Size size) {
    cv::Mat cloud;
    compute_pinhole_cloud(make_depth_scene(size), make_mild_lens(size).intrinsics().matrix(),
                          cloud);
    return cloud;
}

cv::Mat convert_layout(const cv::Mat& bgr, layout order) {
    switch (order) {
    case layout::bgr: return bgr;
    case layout::rgb: return convert_color(bgr, cv::COLOR_BGR2RGB);
    case layout::bgra: return convert_color(bgr, cv::COLOR_BGR2BGRA);
    case layout::mono: return convert_color(bgr, cv::COLOR_BGR2GRAY);
    case layout::nv12: return convert_to_nv12(bgr);
    case layout::yuyv: return convert_to_yuyv(bgr);
    case layout::bayer_rggb: return convert_to_rggb(bgr);
    default: throw error{"test_images does not support the format " + format{order}.name()};
    }
}

}  // namespace

double get_8bit_step_size(int depth) {
    switch (depth) {
    case CV_16U: return 257;
    case CV_32F: return 1 / 255.0;
    default: return 1;
    }
}

test_images::test_images(const cv::Mat& photograph) {
    if (photograph.empty()) {
        return;
    }
    if (photograph.depth() != CV_8U && photograph.depth() != CV_16U) {
        throw error{"the image has the type " + cv::typeToString(photograph.type()) +
                    ", expected 8 or 16 unsigned bits per channel"};
    }
    photograph.convertTo(photograph_, CV_8U, photograph.depth() == CV_16U ? 1 / 257.0 : 1);
    photograph_ = convert_color(
        photograph_, photograph.channels() == 1 ? cv::COLOR_GRAY2BGR : cv::COLOR_BGRA2BGR);
}

cv::Mat test_images::get_image(const image_spec& spec, int input_index) {
    if (resized_.size() != spec.size) {
        cache_.clear();
        const cv::Mat original = photograph_.empty() ? make_texture(spec.size) : photograph_;
        const bool is_downscale = original.cols > spec.size.width;
        cv::resize(original, resized_, spec.size, 0, 0,
                   is_downscale ? cv::INTER_AREA : cv::INTER_LINEAR);
    }
    cv::Mat& image = cache_[{spec.format.name(), input_index}];
    if (!image.empty()) {
        return image;
    }
    if (spec.format == format::depth16) {
        image = make_depth_scene(spec.size);
    } else if (spec.format == format::xyz32f) {
        image = make_cloud_scene(spec.size);
    } else if (spec.format == format::pair32f) {
        image = make_undistortion_map(make_mild_lens(spec.size), spec.size);
    } else {
        cv::Mat flipped;
        if (input_index > 0) {
            cv::flip(resized_, flipped, 2 - input_index);
        }
        const int depth = spec.format.is_packed() ? CV_16U : spec.format.depth;
        convert_layout(input_index > 0 ? flipped : resized_, spec.format.order)
            .convertTo(image, depth, get_8bit_step_size(depth));
    }
    return image;
}

}  // namespace ferry::apps::bench
