// Measures two custom quantities in one pass over an image: the mean color saturation, and the
// fraction of pixels with a clipped channel. A point step computes them for each pixel, and
// statistics() reduces them.
//
//     example-custom_measurement IMAGE

#include <iostream>
#include <string>

#include <opencv2/imgcodecs.hpp>

#include <ferry/ferry.hpp>

// The input is BGR from 0 to 1. Each output channel holds one quantity.
constexpr const char* code = R"(
    const float high = fmax(pixel.x, fmax(pixel.y, pixel.z));
    const float low = fmin(pixel.x, fmin(pixel.y, pixel.z));
    pixel.x = high > 0.0f ? (high - low) / high : 0.0f;
    pixel.y = high > 254.5f / 255.0f ? 1.0f : 0.0f;)";

int main(int argc, char** argv) try {
    if (argc != 2) {
        std::cerr << "usage: " << argv[0] << " IMAGE\n";
        return 2;
    }
    const cv::Mat image = cv::imread(argv[1]);
    if (image.empty()) {
        throw ferry::error{std::string{"cannot read IMAGE "} + argv[1]};
    }

    // statistics() rounds each value to the current format, so fractions need a float format.
    const ferry::pipeline steps{
        ferry::convert(ferry::format::bgr32f),
        ferry::point_step("saturation_and_clipping", code),
        ferry::statistics({.deviation = false, .extremes = false}),
    };
    const ferry::device gpu;
    const ferry::plan measure{gpu, steps, ferry::format::bgr8, image.size()};

    const auto channels = ferry::read_statistics(measure.run(ferry::upload(gpu, image)));
    std::cout << "mean saturation: " << channels[0].mean << '\n'
              << "clipped fraction: " << channels[1].mean << '\n';
} catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
}
