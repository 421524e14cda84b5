// Runs each example program, and checks its output against OpenCV or a geometric construction.

#include <cstring>
#include <format>
#include <sstream>

#include <boost/test/unit_test.hpp>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <ferry/calibration.hpp>

#include "common/process.hpp"
#include "support/file_fixture.hpp"

namespace ferry::test {
namespace {

constexpr const char* wide_calibration = FERRY_ROOT "/data/calibrations/wide.yaml";

struct example_fixture : file_fixture {
    /// Runs a bash script in the temporary directory, with the examples on PATH. Returns its
    /// standard output, and throws if it fails.
    std::string run_script(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
        return apps::run_process({"bash", "-c",
                                  R"(set -eo pipefail; cd "$1"; PATH="$2:$PATH"; )" + script,
                                  "bash", path(), FERRY_PROGRAMS});
    }
};

/// Returns an image that is smooth, so that interpolation methods agree on it, and that differs
/// between its channels.
cv::Mat3b make_wave_image(cv::Size size) {
    cv::Mat3b image{size};
    image.forEach([](cv::Vec3b& pixel, const int* position) {
        for (int channel = 0; channel < 3; ++channel) {
            pixel[channel] =
                cv::saturate_cast<uchar>(128 + 100 * std::sin(position[0] / 31.0 + channel) *
                                                   std::cos(position[1] / 43.0 - channel));
        }
    });
    return image;
}

/// Returns the number that follows the first occurrence of `label` in `output`.
double parse_number_after(const std::string& output, const std::string& label) {
    const std::size_t index = output.find(label);
    BOOST_TEST_REQUIRE(index != std::string::npos, "'" << label << "' is not in: " << output);
    return std::stod(output.substr(index + label.size()));
}

/// Returns the ray of each pixel in camera coordinates, or zero for a pixel without one.
cv::Mat3d unproject_pixels(const camera& lens) {
    cv::Mat3d rays{lens.size()};
    rays.forEach([&](cv::Vec3d& ray, const int* position) {
        ray = lens.unproject(cv::Point{position[1], position[0]}).value_or(cv::Vec3d{});
    });
    return rays;
}

/// Returns the image that a camera takes of the plane z = `distance`, which shows `texture` at
/// 100 pixels per meter. The center of the texture is on the z axis.
cv::Mat render_plane(const rig_camera& view, const cv::Mat& texture, double distance) {
    const pose mount = view.mount.value();
    const cv::Mat3d rays = unproject_pixels(view.camera);
    cv::Mat2f map{rays.size()};
    map.forEach([&](cv::Vec2f& texel, const int* position) {
        const cv::Vec3d ray = mount.rotation() * rays(position);
        const cv::Vec3d point = mount.position() + ray * (distance - mount.position()[2]) / ray[2];
        texel = cv::Vec2d{100 * point[0] + texture.cols / 2.0, 100 * point[1] + texture.rows / 2.0};
    });
    cv::Mat image;
    cv::remap(texture, image, map, {}, cv::INTER_LINEAR);
    return image;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(examples, example_fixture)

BOOST_AUTO_TEST_CASE(tutorial_matches_opencv) {
    const cv::Mat image = make_wave_image({96, 64});
    cv::imwrite(path("in.bmp"), image);
    const std::string output = run_script("example-tutorial in.bmp edges.bmp");

    cv::Mat gray;
    cv::cvtColor(cv::Mat3f(image), gray, cv::COLOR_BGR2GRAY);
    cv::GaussianBlur(gray, gray, {7, 7}, 1);
    cv::Mat gradient_x;
    cv::Mat gradient_y;
    cv::Mat expected;
    cv::Sobel(gray, gradient_x, CV_32F, 1, 0);
    cv::Sobel(gray, gradient_y, CV_32F, 0, 1);
    cv::magnitude(gradient_x, gradient_y, expected);

    const cv::Mat1f actual = cv::imread(path("edges.bmp"), cv::IMREAD_GRAYSCALE);
    BOOST_TEST(cv::norm(actual, expected, cv::NORM_INF) <= 1);
    BOOST_TEST(std::abs(parse_number_after(output, "strength:") - cv::mean(actual)[0]) < 1e-3);
}

BOOST_AUTO_TEST_CASE(detector_input_matches_opencv) {
    const camera lens = read_camera(wide_calibration);
    const cv::Mat image = make_wave_image(lens.size());
    cv::imwrite(path("in.bmp"), image);
    const std::string output =
        run_script(std::format("example-detector_input '{}' in.bmp tensor.raw", wide_calibration));

    cv::Mat expected;
    cv::undistort(image, expected, lens.intrinsics().matrix(), lens.distortion());
    cv::resize(expected, expected, {640, 360});
    cv::copyMakeBorder(expected, expected, 140, 140, 0, 0, cv::BORDER_CONSTANT, {114, 114, 114});
    std::string tensor = read_file("tensor.raw");
    BOOST_TEST_REQUIRE(tensor.size() == sizeof(float) * 3 * 640 * 640);
    const cv::Vec3d mean{0.485, 0.456, 0.406};
    const cv::Vec3d deviation{0.229, 0.224, 0.225};
    for (int channel = 0; channel < 3; ++channel) {
        const cv::Mat plane = cv::Mat{3 * 640, 640, CV_32F, tensor.data()}.rowRange(
            640 * channel, 640 * channel + 640);
        cv::Mat expected_plane;
        cv::extractChannel(expected, expected_plane, 2 - channel);
        const cv::Mat denormalized = (plane * deviation[channel] + mean[channel]) * 255;
        BOOST_TEST(cv::norm(denormalized, cv::Mat1f{expected_plane}, cv::NORM_INF) < 2);
    }

    // The distortion is negligible near the center, so the box only undoes the letterbox.
    // OpenCV prints it as "[WIDTH x HEIGHT from (X, Y)]".
    const cv::Rect2d box{parse_number_after(output, "("), parse_number_after(output, ","),
                         parse_number_after(output, "["), parse_number_after(output, " x ")};
    BOOST_TEST(cv::norm(box.tl() - cv::Point2d{600, 280}) < 1);
    BOOST_TEST(cv::norm(box.br() - cv::Point2d{680, 440}) < 1);
}

BOOST_AUTO_TEST_CASE(stereo_to_cloud_reconstructs_textured_plane) {
    constexpr double distance = 2;
    const std::string calibration = FERRY_ROOT "/data/calibrations/stereo.yaml";
    cv::Mat3b texture(600, 600);
    cv::RNG{1}.fill(texture, cv::RNG::UNIFORM, cv::Scalar{0, 0, 128}, cv::Scalar{128, 256, 256});
    const rig stereo_rig = read_rig(calibration);
    for (const rig_camera& view : stereo_rig.cameras) {
        cv::imwrite(path(view.name + ".bmp"), render_plane(view, texture, distance));
    }
    run_script(std::format("example-stereo_to_cloud '{}' cam0.bmp cam1.bmp out.ply", calibration));

    const std::string ply = read_file("out.ply");
    const auto point_count = static_cast<std::size_t>(parse_number_after(ply, "element vertex"));
    const std::string header_end = "end_header\n";
    const std::string vertices = ply.substr(ply.find(header_end) + header_end.size());
    BOOST_TEST(point_count > 800 * 600 / 2);
    BOOST_TEST_REQUIRE(vertices.size() == 16 * point_count);

    // The points are in the rectified camera's coordinates, and the plane in the original one's.
    const cv::Matx33d to_original =
        rectify_stereo(stereo_rig.at("cam0"), stereo_rig.at("cam1")).first.rotation.t();
    std::size_t inlier_count = 0;
    for (std::size_t offset = 0; offset < vertices.size(); offset += 16) {
        cv::Vec3f point;
        cv::Vec4b bgra;
        std::memcpy(point.val, &vertices[offset], sizeof point.val);
        std::memcpy(bgra.val, &vertices[offset + sizeof point.val], sizeof bgra.val);
        const double depth_error = (to_original * cv::Vec3d{point})[2] - distance;
        inlier_count += std::abs(depth_error) < 0.05 && bgra[0] < bgra[2] ? 1 : 0;
    }
    BOOST_TEST(inlier_count > point_count * 98 / 100);
}

BOOST_AUTO_TEST_CASE(depth_to_cloud_prints_only_valid_point) {
    const camera lens = read_camera(wide_calibration);
    cv::Mat1w depth = cv::Mat1w::zeros(lens.size());
    depth(140, 420) = 2000;
    cv::imwrite(path("depth.png"), depth);
    cv::imwrite(path("in.bmp"), cv::Mat3b{lens.size(), {200, 100, 50}});

    std::istringstream output{
        run_script(std::format("example-depth_to_cloud '{}' depth.png in.bmp", wide_calibration))};
    cv::Vec3d point;
    std::string remainder;
    std::getline(output >> point[0] >> point[1] >> point[2], remainder, '\0');
    BOOST_TEST(point[2] == 2);
    BOOST_TEST(cv::norm(lens.project(point).value() - cv::Point2d{420, 140}) < 0.01);
    BOOST_TEST(remainder == " 50 100 200\n");
}

BOOST_AUTO_TEST_CASE(video_stream_undistorts_frames_in_order_and_keeps_audio) {
    // There are more frames than the stream's default depth of 4, and each has its own brightness.
    constexpr int frame_count = 7;
    const cv::Size size{64, 48};
    const std::string calibration =
        write_file("lens.yml",
                   "image_width: 64\nimage_height: 48\n"
                   "camera_matrix: [50, 0, 31.5, 0, 50, 23.5, 0, 0, 1]\n"
                   "distortion_coefficients: [-0.3, 0.1, 0, 0, 0]\n");
    run_script(R"(
        ffmpeg -v error -f lavfi -i 'nullsrc=s=64x48:r=25:d=0.28,geq=20+2*X+Y+5*N:128:128' \
            -f lavfi -i sine=d=0.28 -c:v ffv1 -c:a flac in.mkv
        ffmpeg -v error -i in.mkv -f rawvideo -pix_fmt nv12 - |
            example-video_stream lens.yml |
            ffmpeg -v error -f rawvideo -pix_fmt nv12 -s 64x48 -r 25 -i - \
                -i in.mkv -map 0:v -map 1:a -c:a copy -c:v ffv1 out.mkv
        for name in in out; do
            ffmpeg -v error -i $name.mkv -pix_fmt nv12 $name.yuv $name.wav
        done)");
    BOOST_TEST(read_file("in.wav").size() > 10000);
    BOOST_TEST((read_file("out.wav") == read_file("in.wav")));

    std::string input = read_file("in.yuv");
    std::string output = read_file("out.yuv");
    const std::size_t frame_bytes = size.area() * 3 / 2;
    BOOST_TEST_REQUIRE(input.size() == frame_count * frame_bytes);
    BOOST_TEST_REQUIRE(output.size() == input.size());
    const camera lens = read_camera(calibration);
    for (std::size_t offset = 0; offset < input.size(); offset += frame_bytes) {
        cv::Mat expected_luma;
        cv::undistort(cv::Mat{size, CV_8U, &input[offset]}, expected_luma,
                      lens.intrinsics().matrix(), lens.distortion());
        const cv::Mat actual_luma{size, CV_8U, &output[offset]};
        BOOST_TEST(cv::norm(actual_luma, expected_luma, cv::NORM_INF) <= 1);
    }

    const std::string errors =
        run_script("head -c 100 in.yuv | example-video_stream lens.yml 2>&1 || echo status $?");
    BOOST_TEST(errors == "read 100 bytes of a frame, expected 4608\nstatus 1\n");
}

BOOST_AUTO_TEST_CASE(custom_step_fuses_and_applies_each_gain) {
    const cv::Vec3d color{100, 120, 160};
    cv::imwrite(path("in.bmp"), cv::Mat3b(48, 64, color));
    BOOST_TEST(run_script("example-custom_step in.bmp out.bmp") == "kernels: 1\n");

    const cv::Mat3b output = cv::imread(path("out.bmp"));
    BOOST_TEST_REQUIRE(output.size() == cv::Size(3 * 320, 240));
    const cv::Vec3d gray = cv::Vec3d::all(color.dot({0.114, 0.587, 0.299}));
    for (const int gain : {0, 1, 2}) {
        const cv::Mat3b expected(240, 320, gray + gain * (color - gray));
        BOOST_TEST(cv::norm(output({320 * gain, 0, 320, 240}), expected, cv::NORM_INF) <= 1);
    }
}

BOOST_AUTO_TEST_CASE(custom_measurement_prints_saturation_and_clipped_fraction) {
    // The four rows have saturations of 0.8, 0.5, 0 and 0. Only the first has a clipped channel.
    cv::Mat3b image = cv::Mat3b::zeros(4, 37);
    image.row(0) = cv::Vec3b{51, 255, 100};
    image.row(1) = cv::Vec3b{127, 200, 254};
    image.row(2) = cv::Vec3b{90, 90, 90};
    cv::imwrite(path("in.bmp"), image);

    const std::string output = run_script("example-custom_measurement in.bmp");
    BOOST_TEST(std::abs(parse_number_after(output, "saturation:") - 0.325) < 1e-5);
    BOOST_TEST(parse_number_after(output, "fraction:") == 0.25);
}

BOOST_AUTO_TEST_CASE(custom_kernel_shades_squares_for_each_pose) {
    const camera lens = read_camera(wide_calibration);
    const cv::Vec3b color{200, 100, 50};
    cv::imwrite(path("in.bmp"), cv::Mat3b{lens.size(), color});
    const std::string trajectory = write_file("path.txt",
                                              "0 0 0 0 0 0 0 1\n"
                                              "1 1 -1 0.3 -0.28 0 0 0.96\n"
                                              "2 0.4 0 -1 0 0 0.28 0.96\n");
    run_script(std::format("example-custom_kernel '{}' path.txt in.bmp out", wide_calibration));

    int frame_index = 0;
    for (const timed_pose& sample : read_trajectory(trajectory)) {
        const cv::Mat3b output = cv::imread(path(std::format("out/{}.png", frame_index++)));
        BOOST_TEST_REQUIRE(output.size() == lens.size());
        const cv::Matx44d to_camera = sample.pose.world_to_camera(axes::opencv);
        for (const int x : {-1, 0, 1}) {
            for (const int z : {4, 5}) {
                const cv::Vec4d center = to_camera * cv::Vec4d{x + 0.5, 1.5, z + 0.5, 1};
                const cv::Point pixel = lens.project({center[0], center[1], center[2]}).value();
                BOOST_TEST_REQUIRE(pixel.inside({{}, lens.size()}));
                BOOST_TEST(output(pixel) == ((x + z) % 2 == 0 ? color : color / 2));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(surround_view_reconstructs_ground_texture) {
    const std::string calibration = FERRY_ROOT "/data/calibrations/fisheye.yaml";
    const cv::Mat3d rays = unproject_pixels(read_camera(calibration));
    const auto get_ground_color = [](double x, double y) {
        return cv::Vec3b{cv::Vec3d{128 + 15 * x, 128 + 15 * y, 128 + 40 * std::sin(x + y)}};
    };
    const cv::Vec3d up{0, 0, 1};
    const std::array mounts{
        pose::look_at({2, 0, 1}, {4, 0, 0}, up), pose::look_at({0, 1, 1}, {0, 3, 0}, up),
        pose::look_at({-2, 0, 1}, {-4, 0, 0}, up), pose::look_at({0, -1, 1}, {0, -3, 0}, up)};
    for (int index = 0; const pose& mount : mounts) {
        cv::Mat3b image{rays.size()};
        image.forEach([&](cv::Vec3b& pixel, const int* position) {
            const cv::Vec3d ray = mount.rotation() * rays(position);
            const cv::Vec3d intersection = mount.position() - ray / std::min(ray[2], -1e-3);
            pixel = get_ground_color(intersection[0], intersection[1]);
        });
        cv::imwrite(path(std::format("{}.bmp", index++)), image);
    }
    run_script(
        std::format("example-surround_view '{}' out.bmp 0.bmp 1.bmp 2.bmp 3.bmp", calibration));

    cv::Mat3b expected(600, 500);
    expected.forEach([&](cv::Vec3b& pixel, const int* position) {
        pixel = get_ground_color(6 - 0.02 * position[0], 5 - 0.02 * position[1]);
    });
    cv::Mat1b visible_mask{expected.size(), 255};
    visible_mask({200, 200, 100, 200}) = 0;  // No camera sees the ground under the vehicle.
    const cv::Mat3b output = cv::imread(path("out.bmp"));
    BOOST_TEST(cv::norm(output, expected, cv::NORM_INF, visible_mask) <= 2);
    BOOST_TEST(output(300, 250) == cv::Vec3b{});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
