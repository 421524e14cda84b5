// Converts a depth image in millimeters, and a color image from the same viewpoint, to colored
// points. It prints one line of "x y z red green blue" for each point.
//
//     example-depth_to_cloud CALIBRATION DEPTH.png COLOR >cloud.txt

#include <iostream>
#include <string>

#include <opencv2/imgcodecs.hpp>

#include <ferry/ferry.hpp>

int main(int argc, char** argv) try {
    if (argc != 4) {
        std::cerr << "usage: " << argv[0] << " CALIBRATION DEPTH.png COLOR\n";
        return 2;
    }
    const cv::Mat depth = cv::imread(argv[2], cv::IMREAD_ANYDEPTH);
    const cv::Mat color = cv::imread(argv[3]);
    if (depth.empty() || color.empty()) {
        throw ferry::error{std::string{"cannot read the image "} + argv[depth.empty() ? 2 : 3]};
    }

    const ferry::device gpu;
    const ferry::device_camera camera{gpu, ferry::read_camera(argv[1]).for_size(depth.size())};
    const ferry::depth_camera sensor{camera, {.units_per_metre = 1000}};

    const ferry::point_list device_points{gpu, ferry::format::xyzrgb32f, depth.size()};
    sensor.to_points(ferry::upload(gpu, depth), ferry::upload(gpu, color), device_points);
    const cv::Mat4f points = ferry::download(device_points);

    // Each point is three floats, followed by the bytes B, G, R and A.
    for (int index = 0; index < points.cols; ++index) {
        const auto* const bgra = points.ptr<uchar>(0, index) + sizeof(cv::Vec3f);
        std::cout << points(index)[0] << ' ' << points(index)[1] << ' ' << points(index)[2] << ' '
                  << +bgra[2] << ' ' << +bgra[1] << ' ' << +bgra[0] << '\n';
    }
    if (!std::cout.flush()) {
        throw ferry::error{"cannot write the points to standard output"};
    }
} catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
}
