#include "compiler/bounds_inference.hpp"

#include "compiler/compiler_fixture.hpp"

namespace ferry::test {

BOOST_AUTO_TEST_SUITE(bounds_inference)

BOOST_AUTO_TEST_CASE(stencils_add_their_radii_up_to_the_edge) {
    const detail::lowered_graph lowered = lower({crop({100, 0, 500, 500}), box(5), median(3)});
    BOOST_TEST(infer_bounds(lowered, 1, {10, 20, 30, 40}).front() == cv::Rect(107, 17, 36, 46));
    BOOST_TEST(infer_bounds(lowered, 1, {0, 0, 1, 1}).front() == cv::Rect(100, 0, 4, 4));
}

BOOST_AUTO_TEST_CASE(a_band_of_a_lens_warp_needs_the_rows_that_its_pixels_project_to) {
    const camera lens{
        {1920, 1080}, {1000, 1000, 960, 540}, lens_model::radial_tangential, {-0.2, 0.05, 0, 0}};
    const cv::Rect band{0, 100, 1920, 64};
    double min_y = INFINITY;
    double max_y = -INFINITY;
    for (int index = 0; index < band.area(); ++index) {
        const cv::Point2d pixel = band.tl() + cv::Point{index % band.width, index / band.width};
        const double y = lens.project(lens.undistorted().unproject(pixel).value()).value().y;
        min_y = std::min(min_y, y);
        max_y = std::max(max_y, y);
    }
    const cv::Rect rows = infer_bounds(lower({undistort(lens)}), 1, band).front();
    BOOST_TEST(rows.y <= min_y);
    BOOST_TEST(rows.br().y - 1 >= max_y);
    BOOST_TEST(rows.height <= max_y - min_y + 4);
}

BOOST_AUTO_TEST_CASE(halos_accumulate_from_the_last_stencil) {
    const std::vector<cv::Size> halos =
        detail::infer_halos(std::vector<cv::Size>{{3, 0}, {0, 3}, {1, 1}}, 4);
    BOOST_TEST(halos == (std::vector<cv::Size>{{8, 4}, {4, 4}, {4, 1}}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
