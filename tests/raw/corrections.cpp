// Tests black_level(), lens_shading() and white_balance().

#include "raw/reference_raw.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

struct correction_fixture : device_fixture {
    cv::Mat1w codes = make_random_codes(select_for_simulator<cv::Size>({150, 14}, {18, 6}), 12);

    /// Checks `correction` on 12-bit mosaics, whose codes it must map by `formula(code, site,
    /// position)`.
    void check_correction(const step& correction,
                          const std::function<double(double, int, cv::Point)>& formula) const {
        for (const layout pattern : all_bayer_layouts) {
            cv::Mat1d expected = codes;
            expected.forEach([&](double& code, const int* index) {
                const cv::Point position{index[1], index[0]};
                code = std::clamp(formula(code, get_site_index(pattern, position), position) / 4095,
                                  0.0, 1.0);
            });
            const format input{.order = pattern, .depth = CV_16U, .bits = 12};
            BOOST_TEST_INFO_SCOPE(input.name());
            const cv::Mat actual =
                run_on_host(gpu, {correction, convert(format::bgr32f)}, input, codes);
            BOOST_TEST(check_near(2e-5, actual,
                                  run_on_host(gpu, {}, {pattern, CV_32F}, cv::Mat1f(expected))));
        }
    }
};

cv::Mat4f make_shading_grid(cv::Size size) {
    cv::Mat4f grid{size};
    cv::RNG{3}.fill(grid, cv::RNG::UNIFORM, 1, 2);
    return grid;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(corrections, correction_fixture)

BOOST_AUTO_TEST_CASE(black_level_matches_formula) {
    const bayer_values levels{200, 220, 240, 260};
    check_correction(black_level(levels, 4000), [&](double code, int site, cv::Point /*position*/) {
        return 4095 * (code - levels.sites.at(site)) / (4000 - levels.sites.at(site));
    });
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {black_level(51)}, make_row<std::uint8_t>({0, 51, 55, 255})),
        make_row<std::uint8_t>({0, 0, 5, 255})));
}

BOOST_AUTO_TEST_CASE(lens_shading_interpolates_its_grid) {
    const cv::Mat4f grid = make_shading_grid({5, 3});
    check_correction(lens_shading(grid), [&](double code, int site, cv::Point position) {
        const cv::Point2d node{4.0 * position.x / (codes.cols - 1),
                               2.0 * position.y / (codes.rows - 1)};
        double gain = 0;
        for (int y = 0; y < grid.rows; ++y) {
            for (int x = 0; x < grid.cols; ++x) {
                gain += std::max(0.0, 1 - std::abs(node.x - x)) *
                        std::max(0.0, 1 - std::abs(node.y - y)) * grid(y, x)[site];
            }
        }
        return code * gain;
    });
}

BOOST_AUTO_TEST_CASE(white_balance_matches_formula) {
    const bayer_values gains{2, 0.8, 1.5};
    check_correction(white_balance(gains), [&](double code, int site, cv::Point /*position*/) {
        return std::min(code * gains.sites.at(site), 0.8 * 4095);
    });
    const cv::Mat3b color(1, 1, cv::Vec3b{10, 20, 200});
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {white_balance({2, 1, 1.5})}, color),
                                 cv::Mat3b(1, 1, cv::Vec3b{15, 20, 255})));
}

BOOST_AUTO_TEST_CASE(saturated_highlight_stays_neutral) {
    codes = 4095;
    const pipeline steps{black_level(256),
                         lens_shading(make_shading_grid({2, 2})),
                         white_balance({2.1, 1, 1.6}),
                         demosaic(),
                         scale(0.4),
                         convert(format::bgr8)};
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, steps, format::named("bayer_rggb12"), codes),
                                 cv::Mat(codes.size(), CV_8UC3, cv::Scalar::all(102))));
}

BOOST_AUTO_TEST_CASE(crop_of_a_mosaic_keeps_its_sites_and_shading) {
    const plan develop{
        gpu,
        {black_level({1, 20, 300}), lens_shading(make_shading_grid({5, 3})), demosaic()},
        format::named("bayer_gbrg12"),
        codes.size()};
    const cv::Rect area{3, 1, 11, 5};
    const plan cropped{gpu,
                       {black_level({1, 20, 300}), lens_shading(make_shading_grid({5, 3})),
                        demosaic(), crop(area)},
                       format::named("bayer_gbrg12"),
                       codes.size()};
    BOOST_TEST(check_near(1, run_on_host(cropped, codes), run_on_host(develop, codes)(area)));
}

BOOST_AUTO_TEST_CASE(invalid_arguments_are_named) {
    const auto make_plan_of = [&](const step& correction, const char* input = "bayer_rggb10") {
        return plan{gpu, {correction}, format::named(input), {8, 8}};
    };
    FERRY_CHECK_ERROR("level must be from 0 to below 1023", make_plan_of(black_level(4096)));
    FERRY_CHECK_ERROR(
        "must be the first step",
        plan{gpu, {white_balance({2, 1, 2}), black_level(8)}, format::bayer_rggb8, {8, 8}});
    FERRY_CHECK_ERROR("saturation", make_plan_of(black_level(0, 1024)));
    FERRY_CHECK_ERROR("one value for a mono image", make_plan_of(black_level({1, 2, 3}), "mono12"));
    FERRY_CHECK_ERROR("Bayer mosaic or mono", make_plan_of(black_level(1), "bgr8"));
    FERRY_CHECK_ERROR("gains", white_balance({1, 0, 1}));
    FERRY_CHECK_ERROR("Bayer mosaic or RGB", make_plan_of(white_balance(1), "mono8"));
    FERRY_CHECK_ERROR("at least 1, got 0.5", lens_shading(cv::Mat1f(2, 2, 0.5F)));
    FERRY_CHECK_ERROR("2 to 1024 rows", lens_shading(cv::Mat1f(1, 2, 1.0F)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
