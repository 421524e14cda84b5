// Runs a pipeline and compares it with OpenCV. It also reads the calibration file that it is given,
// so that the linker needs each of ferry's dependencies.

#include <iostream>

#include <opencv2/core.hpp>

#include <ferry/ferry.hpp>

#if CL_TARGET_OPENCL_VERSION != 120 || !defined(BOOST_COMPUTE_THREAD_SAFE) || \
    !defined(BOOST_COMPUTE_HAVE_THREAD_LOCAL)
#error "ferry's compile definitions were not inherited"
#endif

int main(int argc, char** argv) try {
    if (argc != 2) {
        throw ferry::error{"usage: user CALIBRATION"};
    }
    cv::Mat image(ferry::read_camera(argv[1]).size(), CV_8UC3);
    cv::randu(image, 0, 256);
    const cv::Rect area{3, 5, 101, 67};

    const ferry::pipeline steps{ferry::crop(area), ferry::flip(ferry::flip_axis::horizontal)};
    const ferry::plan mirror{ferry::device{}, steps, ferry::format::bgr8, image.size()};
    cv::Mat result;
    mirror.run(image, result);

    cv::Mat expected;
    cv::flip(image(area), expected, 1);
    if (cv::norm(result, expected, cv::NORM_INF) != 0) {
        throw ferry::error{"the pipeline's result differs from OpenCV's"};
    }
    std::cout << "ferry " << ferry::version() << " agrees with OpenCV\n";
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
