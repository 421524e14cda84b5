// Tests write_camera() against ferry's readers and cv::FileStorage.

#include <ferry/calibration.hpp>

#include "camera/test_cameras.hpp"
#include "support/file_fixture.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(writer, file_fixture)

BOOST_AUTO_TEST_CASE(opencv_format_round_trips_every_model) {
    std::vector<camera> cameras{{{64, 32}, {10, 10, 31.5, 15.5}, lens_model::equirectangular},
                                {{64, 32}, {10, 10, 31.5, 15.5}, lens_model::cylindrical}};
    std::ranges::transform(make_test_cameras(), std::back_inserter(cameras), &test_camera::camera);
    for (const camera& original : cameras) {
        BOOST_TEST_INFO_SCOPE(to_string(original.model()));
        write_camera(path("camera.yaml"), original, calibration_format::opencv);
        BOOST_CHECK(read_camera(path("camera.yaml")) == original);
        const cv::FileStorage storage{path("camera.yaml"), cv::FileStorage::READ};
        BOOST_TEST(check_near(0, storage["camera_matrix"].mat(), original.intrinsics().matrix()));
        BOOST_TEST(static_cast<int>(storage["image_width"]) == original.size().width);
    }
}

BOOST_AUTO_TEST_CASE(ros_format_round_trips_its_models) {
    for (const auto& [name, original, max_angle] : make_test_cameras()) {
        BOOST_TEST_INFO_SCOPE(name);
        if (original.model() > lens_model::fisheye) {
            FERRY_CHECK_ERROR("ROS has no", write_camera(path("camera.yaml"), original));
            continue;
        }
        write_camera(path("camera.yaml"), original);
        const camera loaded = read_camera(path("camera.yaml"));
        const cv::Vec3d ray = make_ray(max_angle, 1);
        BOOST_TEST(loaded.size() == original.size());
        BOOST_TEST(check_near(1e-10, project_or_nan(loaded, ray), project_or_nan(original, ray)));
    }
}

BOOST_AUTO_TEST_CASE(failure_keeps_the_existing_file) {
    const camera pinhole = make_test_cameras().front().camera;
    const std::string file = write_file("camera.yaml", "original");
    FERRY_CHECK_ERROR("name must consist",
                      write_camera(file, pinhole, calibration_format::ros, "a: \"b"));
    FERRY_CHECK_ERROR("size is unknown", write_camera(file, {{}, pinhole.intrinsics()}));
    FERRY_CHECK_ERROR("cannot write", write_camera(path("missing/camera.yaml"), pinhole));
    FERRY_CHECK_ERROR("not a regular file", write_camera(path(), pinhole));
    BOOST_TEST(read_file("camera.yaml") == "original");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
