#include <algorithm>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"
#include "transfer_modes.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(route_autotuner, device_fixture)

namespace {

/// The maximum length of a tuning round: 8 transfers for each of 3 candidates.
constexpr int max_tuning_transfer_count = 24;

}  // namespace

BOOST_AUTO_TEST_CASE(route_names_round_trip) {
    std::string names;
    for (const route method : get_all_routes(direction::up)) {
        names += std::string{to_string(method)} + ' ';
        BOOST_TEST((parse_route(to_string(method)) == method));
    }
    BOOST_TEST(names ==
               "read-write compute-copy map copy-host-ptr use-host-ptr pinned staged auto ");
    BOOST_TEST(get_routes(direction::down).size() == 6U);
    BOOST_TEST(std::ranges::count(get_routes(direction::down), route::copy_host_ptr) == 0);
    FERRY_CHECK_ERROR("no-such-route", parse_route("no-such-route"));
    FERRY_CHECK_ERROR("staged", parse_route("no-such-route"));
}

BOOST_AUTO_TEST_CASE(autotuner_converges_within_first_transfers) {
    const cv::Mat image =
        make_noise(select_for_simulator(cv::Size{1920, 1080}, cv::Size{64, 64}), CV_8UC3);
    for (cv::Mat host_image : {cv::Mat{}, host_mat(gpu)}) {
        image.copyTo(host_image);
        for (int iteration = 0; iteration < max_tuning_transfer_count; ++iteration) {
            const frame device_frame = upload(gpu, host_image);
            host_image = cv::Scalar::all(0);
            download(device_frame, host_image);
            BOOST_TEST(check_bytes_equal(host_image, image));
        }
        for (const direction transfer_direction : {direction::up, direction::down}) {
            const route_selection selection = chosen_route(gpu, transfer_direction, host_image);
            BOOST_TEST(selection.is_converged);
            BOOST_TEST(std::ranges::count(get_routes(transfer_direction), selection.via) == 1);
            BOOST_TEST(!selection.reason.empty());
            BOOST_TEST(selection.reason.find('\n') == std::string::npos);
        }
    }
}

BOOST_AUTO_TEST_CASE(chosen_route_has_no_side_effects) {
    const cv::Mat image = make_noise({1920, 1080}, CV_8UC3);
    const route_selection initial_selection = chosen_route(gpu, direction::up, image);
    BOOST_TEST(!initial_selection.is_converged);
    for (int iteration = 0; iteration < 2 * max_tuning_transfer_count; ++iteration) {
        const route_selection selection = chosen_route(gpu, direction::up, image);
        BOOST_TEST(to_string(selection.via) == to_string(initial_selection.via));
        BOOST_TEST(selection.reason == initial_selection.reason);
    }
}

BOOST_AUTO_TEST_CASE(steady_state_transfers_do_not_allocate) {
    const cv::Mat image =
        make_noise(select_for_simulator(cv::Size{1280, 720}, cv::Size{64, 64}), CV_8UC3);
    for (const transfer_mode mode : get_transfer_modes(direction::down)) {
        const auto transfer_and_count_allocations = [&] {
            for (int iteration = 0; iteration < max_tuning_transfer_count; ++iteration) {
                const frame device_frame{gpu, format::bgr8, image.size()};
                mode.upload_image(image, device_frame);
                mode.download_frame(device_frame, host_mat(gpu, image.size(), image.type()));
            }
            return memory_usage_of(gpu).allocations;
        };
        const std::size_t warm_allocation_count = transfer_and_count_allocations();
        BOOST_TEST(warm_allocation_count > 0U);
        BOOST_TEST(transfer_and_count_allocations() == warm_allocation_count, mode);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
