// Tests demosaic(), alone and in a raw camera's chain.

#include <opencv2/imgcodecs.hpp>

#include "apps/corpus.hpp"
#include "raw/reference_raw.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

cv::Mat1d clamp_samples(const cv::Mat& image, double white) {
    return cv::min(cv::max(image.reshape(1), 0), white);
}

cv::Mat1b sample_rggb_mosaic(const cv::Mat3b& bgr) {
    cv::Mat1b mosaic{bgr.size()};
    mosaic.forEach([&](std::uint8_t& sample, const int* index) {
        sample = bgr(index[0], index[1])[2 - index[0] % 2 - index[1] % 2];
    });
    return mosaic;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(demosaicing, device_fixture)

BOOST_AUTO_TEST_CASE(each_method_matches_reference_for_each_pattern) {
    for (const demosaic_method method : {demosaic_method::malvar, demosaic_method::menon}) {
        for (int index = 0; const layout pattern : all_bayer_layouts) {
            BOOST_TEST_INFO_SCOPE("method " << static_cast<int>(method) << ", pattern " << index);
            const cv::Size size = index % 2 == 0
                                      ? select_for_simulator<cv::Size>({272, 38}, {16, 8})
                                      : cv::Size{10, 6};
            const cv::Mat1w codes = make_random_codes(size, 16);
            const cv::Mat actual = run_on_host(open_device_with_lanes(index++ < 2 ? 4 : 8),
                                               {demosaic(method)}, {pattern, CV_16U}, codes);
            BOOST_TEST(
                check_near(0.55, actual.reshape(1),
                           clamp_samples(demosaic_reference(codes, pattern, method), 65535)));
        }
    }
}

BOOST_AUTO_TEST_CASE(bilinear_is_the_default_without_the_step) {
    const cv::Mat mosaic = make_noise({20, 8}, CV_8UC1);
    BOOST_TEST(reference_pipeline(format::bayer_rggb8, {mosaic})
                   .check_output({run_on_host(gpu, {demosaic(demosaic_method::bilinear)},
                                              format::bayer_rggb8, mosaic)}));
}

BOOST_AUTO_TEST_CASE(packed_mosaic_becomes_srgb_in_one_pass) {
    const format input = format::named("bayer_grbg12_csi2p");
    const cv::Mat1w codes =
        make_random_codes(select_for_simulator<cv::Size>({328, 42}, {20, 8}), 12);
    const bayer_values gains{1.9, 1, 1.5};
    const cv::Matx33d matrix{1.5, -0.4, -0.1, -0.2, 1.4, -0.2, 0, -0.6, 1.6};

    cv::Mat1d balanced = codes;
    balanced.forEach([&](double& value, const int* index) {
        const double gain = gains.sites.at(get_site_index(input.order, {index[1], index[0]}));
        value = std::clamp((value - 256) / (4095 - 256) * gain, 0.0, 1.0);
    });
    cv::Mat3d colors =
        clamp_samples(demosaic_reference(balanced, input.order, demosaic_method::malvar), 1)
            .reshape(3);
    for (cv::Vec3d& color : colors) {
        color = matrix * color;
        color =
            cv::Vec3d{encode_srgb(color[0]), encode_srgb(color[1]), encode_srgb(color[2])} * 255;
    }
    for (const int lanes : lane_widths) {
        BOOST_TEST_INFO_SCOPE(lanes << " lanes");
        const plan develop{open_device_with_lanes(lanes),
                           {black_level(256), white_balance(gains), demosaic(),
                            colour_matrix(matrix), linear_to_srgb(), convert(format::bgr8)},
                           input,
                           codes.size()};
        BOOST_TEST(develop.passes().size() == 1U);
        BOOST_TEST(check_near(0.6, run_on_host(develop, pack_codes(codes, input)), colors));
    }
}

BOOST_AUTO_TEST_CASE(psnr_on_kodak_images_matches_published_implementations,
                     *boost::unit_test::precondition(has_corpus) * skip_on_simulator()) {
    for (const auto& [name, expected_psnr] :
         {std::pair{"kodim05.png", std::array{26.7, 33.4, 37.3}},
          {"kodim23.png", std::array{35.0, 41.0, 42.5}}}) {
        const cv::Mat3b original = cv::imread(get_corpus_path(std::string{"kodak/"} + name));
        const cv::Rect inner{10, 10, original.cols - 20, original.rows - 20};
        for (int method = 0; method < 3; ++method) {
            const cv::Mat actual =
                run_on_host(gpu, {demosaic(static_cast<demosaic_method>(method))},
                            format::bayer_rggb8, sample_rggb_mosaic(original));
            BOOST_TEST_INFO_SCOPE(name << ", method " << method);
            BOOST_TEST(std::abs(cv::PSNR(actual(inner), original(inner)) -
                                expected_psnr.at(method)) <= 0.3);
        }
    }
}

BOOST_AUTO_TEST_CASE(input_must_be_a_mosaic) {
    FERRY_CHECK_ERROR("Bayer mosaic", plan{gpu, {demosaic()}, format::mono8, {8, 8}});
    FERRY_CHECK_ERROR("may precede this step",
                      plan{gpu, {scale(2), demosaic()}, format::bayer_rggb8, {8, 8}});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
