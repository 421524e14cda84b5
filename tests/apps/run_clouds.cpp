#include <cstring>

#include <opencv2/imgcodecs.hpp>

#include "apps/command_line.hpp"
#include "support/images.hpp"

using namespace ferry::test;

namespace {

/// Provides a pinhole camera in lens.yaml, and a depth image with two readings in near/a.png.
struct cloud_fixture : command_line {
    cloud_fixture() : command_line{FERRY_RUN} {
        std::filesystem::create_directory(path("near"));
        std::filesystem::create_directory(path("colours"));
        cv::Mat1w depth = cv::Mat1w::zeros(4, 6);
        depth(0, 5) = 2000;
        depth(3, 1) = 500;
        cv::imwrite(path("near/a.png"), depth);
        cv::imwrite(path("colours/a.bmp"), colors);
        write_file("lens.yaml", "K: [10, 0, 2, 0, 20, 1, 0, 0, 1]\nD: [0, 0, 0, 0, 0]\n");
    }

    /// Checks the header, and returns a row of bytes for each point.
    [[nodiscard]] cv::Mat read_vertices(const std::string& name, int count, bool has_color) const {
        const std::string header =
            "ply\nformat binary_little_endian 1.0\nelement vertex " + std::to_string(count) +
            "\nproperty float x\nproperty float y\nproperty float z\n" +
            (has_color ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "") +
            "end_header\n";
        std::string bytes = read_file(name);
        const int stride = has_color ? 15 : 12;
        BOOST_TEST_REQUIRE(bytes.starts_with(header), bytes.substr(0, header.size()));
        BOOST_TEST_REQUIRE(bytes.size() == header.size() + std::size_t{1} * count * stride);
        return cv::Mat(count, stride, CV_8U, bytes.data() + header.size()).clone();
    }

    cv::Mat3b colors = make_noise({6, 4}, CV_8UC3);
    cv::Vec3f first{0.6F, -0.1F, 2};
    cv::Vec3f second{-0.05F, 0.05F, 0.5F};
};

cv::Vec3f get_point(const cv::Mat& vertices, int index) {
    cv::Vec3f point;
    std::memcpy(point.val, vertices.ptr(index), sizeof point);
    return point;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(run_clouds, cloud_fixture)

BOOST_AUTO_TEST_CASE(valid_points_are_written_in_metres) {
    require_success("near/a.png --cloud lens.yaml -o a.ply");
    const cv::Mat vertices = read_vertices("a.ply", 2, false);
    BOOST_TEST(cv::norm(get_point(vertices, 0) - first) < 1e-6);
    BOOST_TEST(cv::norm(get_point(vertices, 1) - second) < 1e-6);

    require_success("near/a.png --cloud lens.yaml --depth 500 --along-ray --crop 5x3+1+1 -o a.ply");
    BOOST_TEST(cv::norm(get_point(read_vertices("a.ply", 1, false), 0) - cv::normalize(second)) <
               1e-6);
}

BOOST_AUTO_TEST_CASE(calibration_depth_scale_is_default_unit) {
    write_file("open3d.json", R"({"depth_scale": 4000, "width": 6, "height": 4,
                                          "intrinsic_matrix": [10, 0, 0, 0, 20, 0, 2, 1, 1]})");
    for (const auto& [options, z] :
         {std::pair{"", 0.5F}, {"--to depth32f", 0.5F}, {"--depth 1000", 2.0F}}) {
        require_success(std::format("near/a.png --cloud open3d.json {} -o a.ply", options));
        BOOST_TEST(get_point(read_vertices("a.ply", 2, false), 0)[2] == z,
                   boost::test_tools::tolerance(1e-6F));
    }
}

BOOST_AUTO_TEST_CASE(color_directory_is_matched_by_stem) {
    cv::imwrite(path("near/none.png"), cv::Mat1w::zeros(4, 6));
    cv::imwrite(path("colours/none.png"), colors);
    require_success("near --cloud lens.yaml --colour colours -o clouds");
    BOOST_TEST(read_vertices("clouds/none.ply", 0, true).empty());
    const cv::Mat vertices = read_vertices("clouds/a.ply", 2, true);
    BOOST_TEST(cv::norm(get_point(vertices, 1) - second) < 1e-6);
    const cv::Vec3b bgr = colors(3, 1);
    BOOST_TEST(check_bytes_equal(vertices.row(1).colRange(12, 15),
                                 cv::Mat1b({1, 3}, {bgr[2], bgr[1], bgr[0]})));
}

BOOST_AUTO_TEST_CASE(invalid_cloud_options_name_cause) {
    const std::string cloud = "near/a.png --cloud lens.yaml ";
    check_fails(cloud + "-o a.png", "--cloud writes .ply files");
    check_fails(cloud + "--colour near -o a.ply", "--colour needs 8 bits");
    check_fails(cloud + "--colour . -o a.ply", "0 images named a");
    check_fails(cloud + "--rotate 10 -o a.ply", "without a camera");
    check_fails(cloud + "--stats", "--cloud", 2);
    check_fails("near --cloud lens.yaml -o a.ply", "several inputs need -o DIRECTORY", 2);
    check_fails("colours/a.bmp --cloud lens.yaml -o a.ply", "mono16 or mono32f, not bgr8");
    check_fails("near/a.png --cloud absent.yaml -o a.ply", "--cloud: ");
    check_fails("near/a.png -o a.ply", "needs --cloud");
    check_fails("near/a.png --along-ray -o a.png", "need --cloud", 2);
    BOOST_TEST(!std::filesystem::exists(path("a.ply")));
}

BOOST_AUTO_TEST_SUITE_END()
