// Blends the images of a vehicle's four cameras into a top view of the ground, with one kernel.
// The vehicle's axes are x forward, y left and z up, and the ground is the plane z = 0.
//
//     example-surround_view CALIBRATION OUTPUT FRONT LEFT REAR RIGHT

#include <iostream>
#include <string>
#include <vector>

#include <opencv2/imgcodecs.hpp>

#include <ferry/ferry.hpp>

int main(int argc, char** argv) try {
    if (argc != 7) {
        std::cerr << "usage: " << argv[0] << " CALIBRATION OUTPUT FRONT LEFT REAR RIGHT\n";
        return 2;
    }
    const ferry::device gpu;
    const ferry::camera lens = ferry::read_camera(argv[1]);
    std::vector<ferry::frame> inputs;
    for (int index = 3; index < argc; ++index) {
        const cv::Mat image = cv::imread(argv[index]);
        if (image.empty()) {
            throw ferry::error{std::string{"cannot read the image "} + argv[index]};
        }
        inputs.push_back(ferry::upload(gpu, image));
    }

    // Each camera is one meter above the ground, and looks outward and down.
    const cv::Vec3d up{0, 0, 1};
    const std::vector<ferry::placed_camera> cameras{
        {lens, ferry::pose::look_at({2, 0, 1}, {4, 0, 0}, up)},
        {lens, ferry::pose::look_at({0, 1, 1}, {0, 3, 0}, up)},
        {lens, ferry::pose::look_at({-2, 0, 1}, {-4, 0, 0}, up)},
        {lens, ferry::pose::look_at({0, -1, 1}, {0, -3, 0}, up)},
    };
    // The output has two centimeters per pixel, with the front of the vehicle at the top.
    const ferry::ground_grid grid{
        .size = {500, 600}, .origin = {6, 5, 0}, .across = {0, -0.02, 0}, .down = {-0.02, 0, 0}};
    const ferry::plan top_view{
        gpu, {ferry::surround_view(cameras, grid)}, ferry::format::bgr8, lens.size()};

    const ferry::frame output{gpu, ferry::format::bgr8, grid.size};
    top_view.merge(inputs, output);

    if (!cv::imwrite(argv[2], ferry::download(output))) {
        throw ferry::error{std::string{"cannot write OUTPUT "} + argv[2]};
    }
} catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
}
