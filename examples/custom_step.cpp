// Defines a step that changes the color saturation, and fuses it with a built-in resize. The output
// shows the image with saturation gains of 0, 1 and 2, side by side.
//
//     example-custom_step INPUT OUTPUT

#include <iostream>
#include <string>
#include <vector>

#include <opencv2/imgcodecs.hpp>

#include <ferry/ferry.hpp>

namespace {

/// Returns a step for BGR images. `gain` is a kernel argument, so changing it compiles nothing.
ferry::step make_saturation_step(float gain) {
    constexpr const char* code = R"(
        const float gray = dot(pixel.xyz, (float3)(0.114f, 0.587f, 0.299f));
        pixel.xyz = gray + gain * (pixel.xyz - gray);)";
    return ferry::point_step("saturation", code, {{"gain", {gain}}});
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: " << argv[0] << " INPUT OUTPUT\n";
        return 2;
    }
    const cv::Mat image = cv::imread(argv[1]);
    if (image.empty()) {
        throw ferry::error{std::string{"cannot read INPUT "} + argv[1]};
    }

    const ferry::device gpu;
    const ferry::pipeline steps{ferry::resize({320, 240}), make_saturation_step(1)};
    ferry::plan preview{gpu, steps, ferry::format::bgr8, image.size()};
    std::cout << "kernels: " << preview.passes().size() << '\n';

    std::vector<cv::Mat> results;
    for (const float gain : {0.0F, 1.0F, 2.0F}) {
        preview.update(1, make_saturation_step(gain));
        preview.run(image, results.emplace_back());
    }

    cv::Mat output;
    cv::hconcat(results, output);
    if (!cv::imwrite(argv[2], output)) {
        throw ferry::error{std::string{"cannot write OUTPUT "} + argv[2]};
    }
} catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
}
