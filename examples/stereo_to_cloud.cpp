// Computes a colored point cloud from a stereo pair. ferry rectifies the images, OpenCV matches
// them, and ferry converts the disparities to points in meters.
//
//     example-stereo_to_cloud CALIBRATION... LEFT RIGHT CLOUD.ply

#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <opencv2/calib3d.hpp>
#include <opencv2/imgcodecs.hpp>

#include <ferry/ferry.hpp>

namespace {

cv::Mat read_image(const std::string& path) {
    cv::Mat image = cv::imread(path);
    if (image.empty()) {
        throw ferry::error{"cannot read the image " + path};
    }
    return image;
}

/// Writes one row of xyzrgb32f points. The PLY header describes their layout in memory.
void write_ply(const std::string& path, const cv::Mat& points) {
    std::ofstream file{path, std::ios::binary};
    file << "ply\nformat binary_little_endian 1.0\nelement vertex " << points.total() << '\n'
         << "property float x\nproperty float y\nproperty float z\n"
         << "property uchar blue\nproperty uchar green\nproperty uchar red\nproperty uchar alpha\n"
         << "end_header\n";
    const auto byte_count = static_cast<std::streamsize>(points.total() * points.elemSize());
    if (!file.write(reinterpret_cast<const char*>(points.data), byte_count).flush()) {
        throw ferry::error{"cannot write the point cloud " + path};
    }
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 5) {
        std::cerr << "usage: " << argv[0] << " CALIBRATION... LEFT RIGHT CLOUD.ply\n";
        return 2;
    }
    // A rig may be split over files, such as OpenCV's intrinsics.yml and extrinsics.yml.
    const std::vector<std::filesystem::path> calibration_files(argv + 1, argv + argc - 3);
    const ferry::rig rig = ferry::read_rig(calibration_files);
    cv::Mat left = read_image(argv[argc - 3]);
    cv::Mat right = read_image(argv[argc - 2]);

    const ferry::device gpu;
    const ferry::stereo_rectifier rectifier{gpu, rig, ferry::format::bgr8, {.size = left.size()}};
    rectifier.run(left, right, left, right);
    const ferry::stereo_rectification geometry = rectifier.geometry();

    constexpr int disparity_count = 96;
    constexpr int block_size = 5;
    constexpr int penalty = 8 * 3 * block_size * block_size;  // OpenCV recommends this for BGR.
    cv::Mat disparity;
    cv::StereoSGBM::create(0, disparity_count, block_size, penalty, 4 * penalty)
        ->compute(left, right, disparity);

    const ferry::plan triangulate{
        gpu, {ferry::disparity_to_depth(geometry)}, ferry::format::of(CV_16S), disparity.size()};
    const ferry::frame depth = triangulate.run(ferry::upload(gpu, disparity));

    const ferry::depth_camera sensor{ferry::device_camera{gpu, geometry.first.camera}};
    const ferry::point_list points{gpu, ferry::format::xyzrgb32f, depth.size()};
    sensor.to_points(depth, ferry::upload(gpu, left), points);

    write_ply(argv[argc - 1], ferry::download(points));
    std::cout << points.size() << " points\n";
} catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
}
