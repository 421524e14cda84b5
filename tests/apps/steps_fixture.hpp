#pragma once

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "apps/command_line.hpp"
#include "support/images.hpp"

namespace ferry::test {

inline constexpr std::string_view stereo_calibration = R"(
cam0:
  camera_model: pinhole
  intrinsics: [50, 51, 31, 24]
  distortion_model: radtan
  distortion_coeffs: [-0.25, 0.06, 0.001, -0.002]
  resolution: [64, 48]
cam1:
  T_cn_cnm1: [[0.99980002, 0, 0.019998, -0.1], [0, 1, 0, 0], [-0.019998, 0, 0.99980002, 0], [0, 0, 0, 1]]
  camera_model: pinhole
  intrinsics: [53, 52, 33, 22]
  distortion_model: radtan
  distortion_coeffs: [-0.2, 0.05, 0, 0]
  resolution: [64, 48]
)";

/// Provides a smooth 64x48 image in in.png, and a stereo pair of that size in pair.yaml.
struct steps_fixture : command_line {
    steps_fixture() : command_line{FERRY_RUN} {
        cv::resize(make_noise({8, 6}, CV_8UC3), input_image, {64, 48});
        save_image("in.png", input_image);
    }

    void save_image(const std::string& name, const cv::Mat& image) const {
        BOOST_TEST_REQUIRE(cv::imwrite(path(name), image));
    }

    [[nodiscard]] cv::Mat run_to_image(const std::string& arguments,
                                       const std::string& output = "out.png") const {
        require_success(arguments + " -o " + output);
        return cv::imread(path(output), cv::IMREAD_UNCHANGED);
    }

    /// Checks the header for `element` and `shape`, and returns the data as rows of `type`.
    [[nodiscard]] cv::Mat run_to_array(const std::string& arguments, const std::string& element,
                                       const std::string& shape, cv::Size size, int type) const {
        require_success(arguments + " -o out.npy");
        std::string bytes = read_file("out.npy");
        BOOST_TEST_REQUIRE(bytes.starts_with("\x93NUMPY\x01"));
        const std::size_t start = 10 + static_cast<uchar>(bytes.at(8));
        const std::string header = bytes.substr(10, start - 10);
        BOOST_TEST(
            header.starts_with(std::format(
                "{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", element, shape)),
            header);
        BOOST_TEST((header.back() == '\n' && start % 64 == 0));
        BOOST_TEST_REQUIRE(bytes.size() - start == std::size_t(size.area()) * CV_ELEM_SIZE(type));
        return cv::Mat{size, type, bytes.data() + start}.clone();
    }

    cv::Mat input_image;
    std::string pair_file = write_file("pair.yaml", stereo_calibration);
};

}  // namespace ferry::test
