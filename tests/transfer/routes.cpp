#include <array>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"
#include "transfer_modes.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(transfer_routes, device_fixture)

namespace {

/// Uploads and downloads `image` in every transfer mode, and checks the pixels and the guard bytes
/// on the host and on the device.
void check_transfers(const device& gpu, const cv::Mat& image, placement host_layout,
                     placement device_layout) {
    BOOST_TEST_INFO_SCOPE(image.size()
                          << ' ' << cv::typeToString(image.type()) << ", host " << host_layout.shift
                          << '+' << host_layout.padding << ", device " << device_layout.shift << '+'
                          << device_layout.padding);
    const cv::Mat initial_pixels = make_noise(image.size(), image.type(), 99);
    const guarded_mat host_source{image, host_layout};
    for (const transfer_mode mode : get_transfer_modes(direction::up)) {
        BOOST_TEST_INFO_SCOPE("upload: " << mode);
        const guarded_frame target{gpu, initial_pixels, device_layout};
        mode.upload_image(host_source.mat(), target.frame());
        BOOST_TEST(target.check_contents(image));
    }
    BOOST_TEST(host_source.check_contents(image));

    const guarded_frame device_source{gpu, image, device_layout};
    for (const transfer_mode mode : get_transfer_modes(direction::down)) {
        BOOST_TEST_INFO_SCOPE("download: " << mode);
        const guarded_mat target{initial_pixels, host_layout};
        mode.download_frame(device_source.frame(), target.mat());
        BOOST_TEST(target.check_contents(image));
    }
    BOOST_TEST(device_source.check_contents(image));
}

/// Splits `stacked_planes` into the planes of `prototype`, independently of `format::get_plane()`.
std::vector<cv::Mat> split_planes(const cv::Mat& stacked_planes, const frame& prototype) {
    std::vector<cv::Mat> planes;
    uchar* plane_data = stacked_planes.data;
    for (int index = 0; index < prototype.format().get_plane_count(); ++index) {
        planes.emplace_back(prototype.format().plane_size(index, prototype.size()),
                            prototype.format().plane_type(index), plane_data);
        plane_data += planes.back().total() * planes.back().elemSize();
    }
    return planes;
}

/// Uploads noise to `target` and downloads it in every transfer mode, and checks each plane.
void check_plane_transfers(const frame& target) {
    const format& pixel_format = target.format();
    BOOST_TEST_INFO_SCOPE(pixel_format.name());
    cv::Mat stacked_planes;
    int seed = 0;
    for (const transfer_mode mode : get_transfer_modes(direction::up)) {
        BOOST_TEST_INFO_SCOPE("upload: " << mode);
        stacked_planes =
            make_noise(pixel_format.mat_size(target.size()), pixel_format.mat_type(), ++seed);
        mode.upload_image(stacked_planes, target);
        for (int index = 0; const cv::Mat& plane : split_planes(stacked_planes, target)) {
            BOOST_TEST(check_bytes_equal(read_raw_plane(target, index++), plane));
        }
    }
    for (const transfer_mode mode : get_transfer_modes(direction::down)) {
        BOOST_TEST_INFO_SCOPE("download: " << mode);
        cv::Mat result = make_noise(stacked_planes.size(), stacked_planes.type(), 99);
        mode.download_frame(target, result);
        BOOST_TEST(check_bytes_equal(result, stacked_planes));
    }
}

}  // namespace

BOOST_AUTO_TEST_CASE(transfers_support_all_depths_and_channel_counts) {
    for (const int type : get_all_mat_types()) {
        const std::size_t element_bytes = CV_ELEM_SIZE1(type);
        check_transfers(gpu, make_noise({13, 5}, type), {}, {});
        check_transfers(gpu, make_noise({13, 5}, type), {element_bytes, 3 * element_bytes},
                        {3 * element_bytes, element_bytes});
    }
}

BOOST_AUTO_TEST_CASE(transfers_support_unaligned_addresses) {
    for (const std::size_t shift : {0, 1, 4, 64}) {
        check_transfers(gpu, make_noise({641, 3}, CV_8UC3), {shift}, {});
        check_transfers(gpu, make_noise({641, 3}, CV_8UC3), {}, {shift});
    }
}

BOOST_AUTO_TEST_CASE(transfers_support_odd_sizes_and_padding) {
    const cv::Size max_size = select_for_simulator(cv::Size{1283, 719}, cv::Size{131, 67});
    for (const cv::Size size : {cv::Size{1, 1}, cv::Size{1, 37}, cv::Size{4099, 1}, max_size}) {
        for (const std::size_t host_padding : {0, 5}) {
            for (const std::size_t device_padding : {0, 5, 61}) {
                check_transfers(gpu, make_noise(size, CV_8UC3), {0, host_padding},
                                {0, device_padding});
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(transfers_support_images_larger_than_staging_buffer, *skip_on_simulator()) {
    check_transfers(gpu, make_noise({4099, 3413}, CV_8UC3), {}, {});
    check_transfers(gpu, make_noise({4099, 3413}, CV_8UC3), {1, 7}, {3, 13});
}

BOOST_AUTO_TEST_CASE(transfers_support_rows_longer_than_staging_chunk, *skip_on_simulator()) {
    check_transfers(gpu, make_noise({7'000'003, 2}, CV_8UC3), {1, 7}, {3, 13});
}

BOOST_AUTO_TEST_CASE(download_into_region_preserves_surrounding_pixels) {
    const cv::Rect center_region{2, 2, 3, 3};
    const cv::Mat image = make_noise(center_region.size(), CV_8UC1);
    const cv::Mat expected = make_constant_image({7, 7}, 171);
    image.copyTo(expected(center_region));
    const frame source = make_raw_frame(gpu, image);
    for (const transfer_mode mode : get_transfer_modes(direction::down)) {
        const cv::Mat parent_image = make_constant_image({7, 7}, 171);
        mode.download_frame(source, parent_image(center_region));
        BOOST_TEST(check_bytes_equal(parent_image, expected), mode);
    }
}

// A driver that computes a rectangle's extent as rows * pitch overruns in the bottom-right corner.
BOOST_AUTO_TEST_CASE(transfers_support_regions_at_end_of_buffer) {
    const cv::Mat image = make_noise({64, 64}, CV_8UC1);
    const cv::Rect corner{59, 57, 5, 7};
    const cv::Mat expected = make_constant_image(image.size(), 0);
    image(corner).copyTo(expected(corner));
    for (const transfer_mode mode : get_transfer_modes(direction::up)) {
        const frame target = make_raw_frame(gpu, make_constant_image(image.size(), 0));
        mode.upload_image(image(corner), target.region(corner));
        BOOST_TEST(check_bytes_equal(read_raw_plane(target), expected), mode);
    }
    for (const transfer_mode mode : get_transfer_modes(direction::down)) {
        const cv::Mat target = make_constant_image(image.size(), 0);
        mode.download_frame(make_raw_frame(gpu, image).region(corner), target(corner));
        BOOST_TEST(check_bytes_equal(target, expected), mode);
    }
}

BOOST_AUTO_TEST_CASE(transfers_support_host_mat_and_its_regions) {
    const cv::Mat image = make_noise({301, 77}, CV_8UC3);
    const cv::Mat zeros = cv::Mat::zeros(image.size(), image.type());
    cv::Mat pinned = host_mat(gpu, image.size(), image.type());
    for (const cv::Rect region : {cv::Rect{{}, image.size()}, cv::Rect{3, 5, 200, 61}}) {
        image.copyTo(pinned);
        for (const transfer_mode mode : get_transfer_modes(direction::up)) {
            const frame target = make_raw_frame(gpu, zeros(region));
            mode.upload_image(pinned(region), target);
            BOOST_TEST(check_bytes_equal(read_raw_plane(target), image(region)), mode);
        }
        const cv::Mat expected = zeros.clone();
        image(region).copyTo(expected(region));
        for (const transfer_mode mode : get_transfer_modes(direction::down)) {
            zeros.copyTo(pinned);
            mode.download_frame(make_raw_frame(gpu, image(region)), pinned(region));
            BOOST_TEST(check_bytes_equal(pinned, expected), mode);
        }
    }
}

BOOST_AUTO_TEST_CASE(transfers_support_multiple_planes) {
    for (const format& pixel_format :
         {format::nv12, format::i420, format::yuyv, format::bayer_rggb16,
          format::rgb32f.as_planar(), format::rgba8.as_planar()}) {
        check_plane_transfers({gpu, pixel_format, {18, 6}});
        check_plane_transfers({gpu, pixel_format, {18, 6}, {.row_alignment = 64}});
        check_plane_transfers(frame{gpu, pixel_format, {30, 12}}.region({4, 2, 18, 6}));
    }
}

BOOST_AUTO_TEST_CASE(transfers_support_wrapped_planes_in_any_order) {
    const std::array<plane_placement, 2> chroma_first{{{101, 8}, {3, 6}}};
    check_plane_transfers(
        {gpu, compute::buffer{gpu.context(), 129}, format::nv12, {4, 4}, chroma_first});
}

BOOST_AUTO_TEST_CASE(upload_is_independent_of_later_source_changes) {
    const cv::Mat image =
        make_noise(select_for_simulator(cv::Size{1024, 512}, cv::Size{64, 64}), CV_8UC4);
    for (const route method : get_all_routes(direction::up)) {
        for (cv::Mat source : {cv::Mat{}, host_mat(gpu)}) {
            image.copyTo(source);
            const frame snapshot = upload(gpu, source, {method});
            source = cv::Scalar::all(0);
            source.release();
            BOOST_TEST(check_bytes_equal(read_raw_plane(snapshot), image), to_string(method));
        }
    }
}

BOOST_AUTO_TEST_CASE(download_reallocates_only_owning_mat) {
    const cv::Mat image = make_noise({9, 4}, CV_16UC2);
    const frame source = make_raw_frame(gpu, image);
    cv::Mat owning_mat = make_constant_image({20, 20}, 0);
    cv::Mat region = owning_mat({1, 1, 9, 4});
    cv::Mat non_owning_mat{owning_mat.size(), owning_mat.type(), owning_mat.data};
    FERRY_CHECK_ERROR("region", download(source, region));
    FERRY_CHECK_ERROR("9x4", download_async(source, non_owning_mat));
    download(source, owning_mat);
    BOOST_TEST(check_bytes_equal(owning_mat, image));

    const uchar* const original_data = owning_mat.data;
    download(source, owning_mat);
    BOOST_TEST((owning_mat.data == original_data));
}

BOOST_AUTO_TEST_CASE(transfers_reject_invalid_arguments) {
    const frame target{gpu, format::bgr8, {8, 4}};
    const std::vector<int> sizes_3d{2, 2, 2};
    FERRY_CHECK_ERROR("empty", upload(gpu, cv::Mat{}));
    FERRY_CHECK_ERROR("dimensions", upload(gpu, cv::Mat(sizes_3d, CV_8UC1)));
    FERRY_CHECK_ERROR("channels", upload(gpu, make_noise({8, 4}, CV_8UC(5))));
    FERRY_CHECK_ERROR("nv12", upload(gpu, make_noise({8, 4}, CV_8UC1), format::nv12));
    FERRY_CHECK_ERROR("CV_8UC1", upload(make_noise({8, 4}, CV_8UC1), target));
    FERRY_CHECK_ERROR("image size is 4x8, expected 8x4",
                      upload(make_noise({4, 8}, CV_8UC3), target));
    FERRY_CHECK_ERROR("8x4", upload_async(make_noise({8, 5}, CV_8UC3), target));
    cv::Mat result;
    FERRY_CHECK_ERROR("copy-host-ptr", download(target, result, {route::copy_host_ptr}));
    FERRY_CHECK_ERROR("copy-host-ptr", download_async(target, result, {route::copy_host_ptr}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
