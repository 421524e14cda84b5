// Draws a chessboard of one-meter squares on the ground plane of an image, once for each pose of a
// trajectory. The ground is the plane y = 1.5 in world coordinates.
//
//     example-custom_kernel CALIBRATION TRAJECTORY IMAGE OUTPUT_DIRECTORY

#include <filesystem>
#include <iostream>
#include <string>

#include <opencv2/imgcodecs.hpp>

#include <ferry/ferry.hpp>

// Each frame argument fills three parameters: the buffer, the offset and the pitch.
constexpr const char* source = R"(
    kernel void shade_ground(global const uchar* in, ulong in_offset, ulong in_pitch,
                             global uchar* out, ulong out_offset, ulong out_pitch,
                             constant ferry_lens* lens, constant float4* to_world) {
        const size_t x = get_global_id(0), y = get_global_id(1);
        const float3 ray = ferry_unproject(lens, (float2)(x, y));
        const float ray_length = (1.5f - to_world[1].w) / dot(to_world[1].xyz, ray);
        const float4 intersection = (float4)(ray_length * ray, 1);
        const int2 square = convert_int2_sat_rtn((float2)(dot(to_world[0], intersection),
                                                          dot(to_world[2], intersection)));
        const bool is_dark = ray_length > 0 && ((square.x ^ square.y) & 1);
        const uchar3 pixel = vload3(x, in + in_offset + y * in_pitch);
        vstore3(is_dark ? pixel / (uchar)2 : pixel, x, out + out_offset + y * out_pitch);
    })";

int main(int argc, char** argv) try {
    if (argc != 5) {
        std::cerr << "usage: " << argv[0] << " CALIBRATION TRAJECTORY IMAGE OUTPUT_DIRECTORY\n";
        return 2;
    }
    const cv::Mat image = cv::imread(argv[3]);
    if (image.empty()) {
        throw ferry::error{std::string{"cannot read IMAGE "} + argv[3]};
    }
    const std::filesystem::path output_directory = argv[4];
    std::filesystem::create_directories(output_directory);

    const ferry::device gpu;
    const ferry::frame input = ferry::upload(gpu, image);
    const ferry::frame output{gpu, input.format(), input.size()};
    const ferry::kernel shade_ground{gpu, ferry::lens_source() + source, "shade_ground"};
    ferry::device_camera camera{gpu, ferry::read_camera(argv[1]).for_size(input.size())};

    int frame_index = 0;
    for (const ferry::timed_pose& sample : ferry::read_trajectory(argv[2])) {
        camera.set_pose(sample.pose);
        shade_ground({input.size()}, ferry::reads(input), ferry::writes(output), camera.lens(),
                     camera.matrices());
        const std::string path = output_directory / (std::to_string(frame_index++) + ".png");
        if (!cv::imwrite(path, ferry::download(output))) {
            throw ferry::error{"cannot write " + path};
        }
    }
} catch (const std::exception& exception) {
    std::cerr << exception.what() << '\n';
    return 1;
}
