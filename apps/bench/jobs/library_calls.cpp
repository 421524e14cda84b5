#include "bench/jobs/library_calls.hpp"

#include <algorithm>
#include <cmath>

namespace ferry::apps::bench {

std::vector<cv::Mat> convert_maps(const std::vector<cv::Mat>& maps, int map_type) {
    std::vector<cv::Mat> tables(2 * maps.size());
    for (std::size_t index = 0; index < maps.size(); ++index) {
        if (map_type == maps[index].type()) {
            tables[2 * index] = maps[index];
        } else {
            cv::convertMaps(maps[index], cv::noArray(), tables[2 * index], tables[2 * index + 1],
                            map_type);
        }
    }
    return tables;
}

library_call make_remap_call(const cv::Mat& map, int map_type) {
    return make_call(
        [](auto& io) {
            cv::remap(io.inputs[0], io.output, io.tables[0], io.tables[1], cv::INTER_LINEAR);
        },
        {map_type == CV_32FC1 ? "remap" : ""}, convert_maps({map}, map_type));
}

std::vector<baseline> make_remap_baselines(const cv::Mat& map) {
    std::vector<baseline> baselines;
    std::ranges::transform(map_types, std::back_inserter(baselines),
                           [&](int map_type) { return make_remap_call(map, map_type); });
    return baselines;
}

library_call make_resize_call(cv::Size size, interpolation method) {
    constexpr std::array flags{cv::INTER_NEAREST, cv::INTER_LINEAR, cv::INTER_CUBIC,
                               cv::INTER_AREA};
    const int flag = flags.at(static_cast<std::size_t>(method));
    return make_call([=](auto& io) { cv::resize(io.inputs[0], io.output, size, 0, 0, flag); },
                     {"resize", {static_cast<double>(method)}});
}

double get_sampled_fraction(cv::Size source_size, cv::Size output_size) {
    return std::min(1.0, 2.0 * output_size.height / source_size.height);
}

cv::Rect get_letterbox_area(cv::Size source_size, cv::Size output_size) {
    const double factor = std::min(1.0 * output_size.width / source_size.width,
                                   1.0 * output_size.height / source_size.height);
    const cv::Size scaled_size{std::max(cvRound(source_size.width * factor), 1),
                               std::max(cvRound(source_size.height * factor), 1)};
    return {cv::Point{(output_size - scaled_size) / 2}, scaled_size};
}

library_call make_color_call(cv::ColorConversionCodes code) {
    static const std::map<int, std::string> npp_names{
        {cv::COLOR_BGR2GRAY, "to-gray"},       {cv::COLOR_BGR2RGB, "to-rgb"},
        {cv::COLOR_BGR2BGRA, "to-bgra"},       {cv::COLOR_YUV2BGR_NV12, "from-nv12"},
        {cv::COLOR_YUV2BGR_YUYV, "from-yuyv"}, {cv::COLOR_BayerBG2RGB, "from-bayer"},
    };
    return make_call([=](auto& io) { cv::cvtColor(io.inputs[0], io.output, code); },
                     {npp_names.contains(code) ? npp_names.at(code) : ""});
}

library_call make_to_float_call() {
    return make_call([](auto& io) { io.inputs[0].convertTo(io.output, CV_32F, 1 / 255.0); },
                     {"to-float"});
}

library_call make_transform_call(const cv::Matx34d& matrix) {
    return make_call([=](auto& io) { cv::transform(io.inputs[0], io.output, matrix); },
                     {"color-twist", flatten_matrix(matrix)});
}

library_call make_lookup_call(const cv::Mat& table) {
    return make_call([](auto& io) { cv::LUT(io.inputs[0], io.tables[0], io.output); },
                     {table.channels() == 1 ? "lookup" : ""}, {table});
}

cv::Mat make_gamma_table(double exponent) {
    cv::Mat table(1, 256, CV_8U);
    for (int value = 0; value < table.cols; ++value) {
        table.at<uchar>(value) = cv::saturate_cast<uchar>(255 * std::pow(value / 255.0, exponent));
    }
    return table;
}

cv::Mat make_linear_table(const cv::Vec3d& gains, const cv::Vec3d& offsets) {
    cv::Mat table(1, 256, CV_8UC3);
    for (int value = 0; value < table.cols; ++value) {
        table.at<cv::Vec3b>(value) = gains * value + offsets;
    }
    return table;
}

cv::Matx34d make_imagenet_matrix() {
    const cv::Vec3d mean{0.485, 0.456, 0.406};
    const cv::Vec3d deviation{0.229, 0.224, 0.225};
    cv::Matx34d matrix;
    for (int channel = 0; channel < 3; ++channel) {
        matrix(channel, channel) = 1 / deviation[channel];
        matrix(channel, 3) = -mean[channel] / deviation[channel];
    }
    return matrix;
}

library_call make_gaussian_call(double sigma) {
    const int width = 2 * cvCeil(3 * sigma) + 1;
    const auto blur = [=](auto& io) {
        const int isolated_flag = io.inputs[0].isSubmatrix() ? cv::BORDER_ISOLATED : 0;
        cv::GaussianBlur(io.inputs[0], io.output, {width, width}, sigma, sigma,
                         cv::BORDER_REFLECT_101 | isolated_flag);
    };
    return make_call(blur, {"gaussian"}, {cv::getGaussianKernel(width, sigma, CV_32F).t()});
}

library_call make_separable_gaussian_call(double sigma, const format& input) {
    const cv::Mat weights = make_gaussian_call(sigma).tables[0];
    const auto blur = [=](auto& io) {
        cv::sepFilter2D(io.inputs[0], io.output, -1, weights, weights, {-1, -1}, 0,
                        cv::BORDER_REFLECT_101 | cv::BORDER_ISOLATED);
    };
    return make_call(blur, {input == format::bgr8 ? "separable" : ""}, {weights});
}

library_call make_sobel_magnitude_call() {
    const auto compute_magnitude = [](const auto& source, auto& scratch, cv::OutputArray target) {
        cv::Sobel(source, scratch[0], CV_32F, 1, 0);
        cv::Sobel(source, scratch[1], CV_32F, 0, 1);
        cv::magnitude(scratch[0], scratch[1], scratch[2]);
        scratch[2].convertTo(target, CV_8U);
    };
    // These functions are single-threaded. Bands of rows use all threads and fit in the cache.
    const auto compute_in_bands = [=](operands<cv::Mat>& io) {
        constexpr int band_height = 32;
        const int height = io.inputs[0].rows;
        io.output.create(io.inputs[0].size(), CV_8UC(io.inputs[0].channels()));
        cv::parallel_for_({0, cv::divUp(height, band_height)}, [&](const cv::Range& bands) {
            thread_local std::array<cv::Mat, 3> scratch;
            for (int band = bands.start; band < bands.end; ++band) {
                const cv::Range rows{band * band_height,
                                     std::min((band + 1) * band_height, height)};
                compute_magnitude(io.inputs[0].rowRange(rows), scratch, io.output.rowRange(rows));
            }
        });
    };
    return {compute_in_bands,
            [=](operands<cv::UMat>& io) { compute_magnitude(io.inputs[0], io.scratch, io.output); },
            {"sobel"}};
}

}  // namespace ferry::apps::bench
