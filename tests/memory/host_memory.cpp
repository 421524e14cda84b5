#include <cstdint>

#include <opencv2/imgcodecs.hpp>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(host_memory, device_fixture)

namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
const cv::Size mebibyte_image_size{1024, 1024};

}  // namespace

BOOST_AUTO_TEST_CASE(host_mats_are_aligned_and_disjoint) {
    const std::vector<int> types = get_all_mat_types();
    std::vector<cv::Mat> images;
    for (const int type : types) {
        images.push_back(host_mat(gpu, {37, 29}, type));
        make_noise({37, 29}, type, type + 1).copyTo(images.back());
    }
    for (std::size_t index = 0; index < types.size(); ++index) {
        const cv::Mat& image = images[index];
        BOOST_TEST(reinterpret_cast<std::uintptr_t>(image.data) % 4096 == 0U);
        BOOST_TEST(image.isContinuous());
        BOOST_TEST(is_host_memory(gpu, image({1, 1, 2, 2})));
        BOOST_TEST(check_bytes_equal(image, make_noise({37, 29}, types[index], types[index] + 1)));
    }
    BOOST_TEST(memory_usage_of(gpu).allocations == 1U);  // All images share one arena.
}

BOOST_AUTO_TEST_CASE(is_host_memory_rejects_other_memory) {
    const cv::Mat image = host_mat(gpu, {8, 8}, CV_8UC1);
    BOOST_TEST(!is_host_memory(device{}, image));
    BOOST_TEST(!is_host_memory(gpu, make_constant_image({8, 8}, 0)));
    BOOST_TEST(!is_host_memory(gpu, cv::Mat{}));
}

BOOST_AUTO_TEST_CASE(last_reference_releases_memory_to_pool) {
    cv::Mat image = host_mat(gpu, mebibyte_image_size, CV_8UC1);
    cv::Mat corner = image({0, 0, 2, 2});
    image.release();
    trim_memory(gpu);
    BOOST_TEST(memory_usage_of(gpu).host_in_use == mebibyte);
    corner.release();
    BOOST_TEST(memory_usage_of(gpu).host_in_use == 0U);
    BOOST_TEST(memory_usage_of(gpu).host_reserved >= mebibyte);
    trim_memory(gpu);
    BOOST_TEST(memory_usage_of(gpu).host_reserved == 0U);
}

BOOST_AUTO_TEST_CASE(host_pool_respects_budget) {
    const device limited_device{gpu.queue(), {.host_budget = 3 * mebibyte}};
    std::vector<cv::Mat> images(3);
    for (cv::Mat& image : images) {
        image = host_mat(limited_device, mebibyte_image_size, CV_8UC1);
    }
    BOOST_TEST(memory_usage_of(limited_device).host_reserved == 3 * mebibyte);
    FERRY_CHECK_ERROR("host_budget", host_mat(limited_device, {1, 1}, CV_8UC1));

    cv::Mat over_budget = host_mat(limited_device);
    over_budget.create(mebibyte_image_size, CV_8UC1);
    BOOST_TEST(!over_budget.empty());
    BOOST_TEST(!is_host_memory(limited_device, over_budget));

    images.clear();
    BOOST_TEST(
        is_host_memory(limited_device, host_mat(limited_device, mebibyte_image_size, CV_8UC3)));
    FERRY_CHECK_ERROR("host_budget", host_mat(limited_device, mebibyte_image_size, CV_8UC4));
}

BOOST_AUTO_TEST_CASE(imdecode_allocates_from_host_pool) {
    cv::Mat target = host_mat(gpu);
    for (const cv::Size size : {cv::Size{33, 21}, cv::Size{33, 21}, cv::Size{120, 50}}) {
        const cv::Mat image = make_noise(size, CV_8UC3);
        std::vector<uchar> encoded;
        cv::imencode(".png", image, encoded);
        cv::imdecode(encoded, cv::IMREAD_COLOR, &target);
        BOOST_TEST(is_host_memory(gpu, target));
        BOOST_TEST(check_bytes_equal(read_raw_plane(upload(gpu, target)), image));
    }
}

BOOST_AUTO_TEST_CASE(host_mat_outlives_device) {
    const cv::Mat image = make_noise({300, 200}, CV_8UC3);
    cv::Mat allocated;
    cv::Mat unallocated;
    {
        const device temporary_device;
        allocated = host_mat(temporary_device, image.size(), image.type());
        unallocated = host_mat(temporary_device);
        image.copyTo(allocated);
    }
    BOOST_TEST(check_bytes_equal(read_raw_plane(upload(gpu, allocated)), image));
    allocated.copyTo(unallocated);
    BOOST_TEST(check_bytes_equal(unallocated, image));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
