// Converts a camera image to a detector's input tensor with one kernel, and maps a bounding box
// from tensor coordinates back to the camera image.
//
//     example-detector_input CALIBRATION IMAGE TENSOR.raw

#include <fstream>
#include <iostream>
#include <string>

#include <opencv2/imgcodecs.hpp>

#include <ferry/ferry.hpp>

int main(int argc, char** argv) try {
    if (argc != 4) {
        std::cerr << "usage: " << argv[0] << " CALIBRATION IMAGE TENSOR.raw\n";
        return 2;
    }
    const cv::Mat image = cv::imread(argv[2]);
    if (image.empty()) {
        throw ferry::error{std::string{"cannot read IMAGE "} + argv[2]};
    }

    const ferry::pipeline steps{
        ferry::undistort(ferry::read_camera(argv[1])),
        ferry::letterbox({640, 640}, 114),
        ferry::convert(ferry::format::rgb32f),
        ferry::normalize_imagenet(),
        ferry::planar(),
    };
    const ferry::device gpu;
    const ferry::plan preprocess{gpu, steps, ferry::format::bgr8, image.size()};

    cv::Mat tensor;  // It receives 3 x 640 x 640 floats in CHW order.
    preprocess.run(image, tensor);

    // A real program gets this box from its detector.
    const cv::Rect2d detection{300, 280, 40, 80};
    if (const auto box = preprocess.to_source(detection)) {
        std::cout << "box in the image: " << *box << '\n';
    }

    std::ofstream file{argv[3], std::ios::binary};
    if (!file.write(tensor.ptr<char>(), tensor.dataend - tensor.data).flush()) {
        throw ferry::error{std::string{"cannot write TENSOR "} + argv[3]};
    }
} catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
}
