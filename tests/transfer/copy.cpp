#include <algorithm>
#include <array>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(copies, device_fixture)

namespace {

/// Pairs of a source and a target region that overlap, in a 40x30 image.
const std::array<std::pair<cv::Rect, cv::Rect>, 4> overlapping_regions{{
    {{0, 0, 35, 25}, {3, 2, 35, 25}},
    {{3, 2, 35, 25}, {0, 0, 35, 25}},
    {{0, 0, 40, 29}, {0, 1, 40, 29}},
    {{1, 1, 20, 20}, {1, 1, 20, 20}},
}};

cv::Mat copy_region_in_clone(const cv::Mat& image, cv::Rect source_region, cv::Rect target_region) {
    cv::Mat result = image.clone();
    image(source_region).copyTo(result(target_region));
    return result;
}

cv::Mat read_image(const device& gpu, const compute::image2d& image, int type) {
    cv::Mat pixels(static_cast<int>(image.height()), static_cast<int>(image.width()), type);
    gpu.queue().enqueue_read_image(image, image.origin(), image.size(), pixels.data);
    return pixels;
}

/// Returns the expected `image2d` contents for `pixels`. A 3-channel image gets a fourth channel
/// with the value `opaque_alpha`.
cv::Mat convert_to_texels(const cv::Mat& pixels, double opaque_alpha) {
    if (pixels.channels() != 3) {
        return pixels;
    }
    cv::Mat texels{pixels.size(), CV_MAKETYPE(pixels.depth(), 4), cv::Scalar::all(opaque_alpha)};
    for (int y = 0; y < pixels.rows; ++y) {
        for (int x = 0; x < pixels.cols; ++x) {
            std::copy_n(pixels.ptr(y, x), pixels.elemSize(), texels.ptr(y, x));
        }
    }
    return texels;
}

/// Returns true if `gpu` supports the image format. OpenCL requires only 4-channel formats.
bool is_image_format_supported(const device& gpu, int channel_count, cl_channel_type type) {
    constexpr std::array<cl_channel_order, 4> orders{CL_R, CL_RG, CL_RGBA, CL_RGBA};
    return compute::image2d::is_supported_format(
        compute::image_format{orders.at(channel_count - 1), type}, gpu.context());
}

}  // namespace

BOOST_AUTO_TEST_CASE(host_copy_supports_any_size_and_padding) {
    for (const cv::Size size : {cv::Size{1, 1}, cv::Size{641, 3}, cv::Size{3001, 1999}}) {
        const cv::Mat image = make_noise(size, CV_8UC3);
        for (const placement memory_layout : {placement{}, placement{1, 5}}) {
            const guarded_mat target{make_noise(size, CV_8UC3, 2), memory_layout};
            copy(image, target.mat());
            BOOST_TEST(target.check_contents(image));
            cv::Mat new_image;
            copy(target.mat(), new_image);
            BOOST_TEST(check_bytes_equal(new_image, image));
        }
    }
}

BOOST_AUTO_TEST_CASE(copy_supports_overlapping_regions) {
    const cv::Mat image = make_noise({40, 30}, CV_8UC3);
    for (const auto& [source_region, target_region] : overlapping_regions) {
        const cv::Mat host_image = image.clone();
        copy(host_image(source_region), host_image(target_region));
        BOOST_TEST(check_bytes_equal(host_image,
                                     copy_region_in_clone(image, source_region, target_region)));

        const frame device_frame = make_raw_frame(gpu, image);
        copy(device_frame.region(source_region), device_frame.region(target_region));
        BOOST_TEST(check_bytes_equal(read_raw_plane(device_frame),
                                     copy_region_in_clone(image, source_region, target_region)));
    }
}

BOOST_AUTO_TEST_CASE(frame_copy_supports_any_padding) {
    const cv::Mat image = make_noise({37, 11}, CV_16UC3);
    for (const placement source_layout : {placement{}, placement{2, 6}}) {
        for (const placement target_layout : {placement{}, placement{10, 4}}) {
            const guarded_frame target{gpu, make_noise(image.size(), image.type(), 2),
                                       target_layout};
            copy(guarded_frame{gpu, image, source_layout}.frame(), target.frame()).wait();
            BOOST_TEST(target.check_contents(image));
        }
    }
}

BOOST_AUTO_TEST_CASE(gpu_frame_copy_supports_any_alignment) {
    const device gpu_like_device{gpu.queue(), {.lanes = 4}};
    for (const int width : {36, 37}) {
        const cv::Mat image = make_noise({width, 31}, CV_8UC4);
        for (const placement source_layout : {placement{}, placement{16, 0}, placement{4, 0}}) {
            for (const placement target_layout :
                 {placement{48, 0}, placement{16, 16}, placement{8, 0}}) {
                const guarded_frame target{
                    gpu_like_device, make_noise(image.size(), image.type(), 2), target_layout};
                copy(guarded_frame{gpu_like_device, image, source_layout}.frame(), target.frame());
                BOOST_TEST(target.check_contents(image));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(frame_copy_supports_multiple_planes) {
    const cv::Mat stacked_planes = make_noise({18, 12}, CV_8UC1);
    for (const format& pixel_format : {format::nv12, format::i420, format::rgb8.as_planar()}) {
        const frame source = upload(gpu, stacked_planes, pixel_format);
        const frame target{gpu, pixel_format, source.size(), {.row_alignment = 32}};
        copy(source, target);
        BOOST_TEST(check_bytes_equal(download(target), stacked_planes), pixel_format.name());
    }
}

BOOST_AUTO_TEST_CASE(device_copies_wait_for_dependencies, *skip_on_simulator()) {
    const cv::Mat image = make_noise({16, 16}, CV_8UC4);
    const frame source = upload(gpu, image);
    const frame target{gpu, source.format(), source.size()};
    const compute::image2d texture = image_like(source);
    const auto check_copy_waits = [&](const auto& copy_source, const auto& copy_target) {
        blocking_user_event blocker{gpu};
        const compute::event copy_event = copy(copy_source, copy_target, blocker.events());
        gpu.queue().flush();
        // This round trip on another device gives the copy time to run if it ignores the event.
        BOOST_TEST(check_bytes_equal(download(upload(device{}, image)), image));
        BOOST_TEST(copy_event.status() != CL_COMPLETE);
        blocker.complete();
        copy_event.wait();
    };
    check_copy_waits(source, texture);
    check_copy_waits(texture, target);
    check_copy_waits(target, source);
    BOOST_TEST(check_bytes_equal(download(source), image));
}

BOOST_AUTO_TEST_CASE(image2d_round_trip_is_bit_exact) {
    struct channel_format {
        int depth;
        cl_channel_type type;
        double opaque_alpha;
    };
    for (const channel_format channel :
         {channel_format{CV_8U, CL_UNORM_INT8, 255}, channel_format{CV_16U, CL_UNORM_INT16, 65535},
          channel_format{CV_8S, CL_SIGNED_INT8, 127},
          channel_format{CV_16S, CL_SIGNED_INT16, 32767},
          channel_format{CV_32S, CL_SIGNED_INT32, 2147483647},
          channel_format{CV_16F, CL_HALF_FLOAT, 1}, channel_format{CV_32F, CL_FLOAT, 1}}) {
        for (int channel_count = 1; channel_count <= 4; ++channel_count) {
            const cv::Mat image = make_noise({13, 5}, CV_MAKETYPE(channel.depth, channel_count));
            const cv::Mat texels = convert_to_texels(image, channel.opaque_alpha);
            BOOST_TEST_INFO_SCOPE(cv::typeToString(image.type()));
            if (!is_image_format_supported(gpu, channel_count, channel.type)) {
                BOOST_CHECK_THROW(static_cast<void>(image_like(make_raw_frame(gpu, image))), error);
                continue;
            }
            for (const placement memory_layout : {placement{}, placement{4, 12}}) {
                const guarded_frame source{gpu, image, memory_layout};
                const compute::image2d texture = image_like(source.frame());
                BOOST_TEST(texture.format().get_format_ptr()->image_channel_data_type ==
                           channel.type);
                copy(source.frame(), texture);
                BOOST_TEST(check_bytes_equal(read_image(gpu, texture, texels.type()), texels));

                const guarded_frame target{gpu, make_noise(image.size(), image.type(), 2),
                                           memory_layout};
                copy(texture, target.frame());
                BOOST_TEST(target.check_contents(image));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(copy_rejects_mismatched_arguments) {
    const frame reference{gpu, format::bgra8, {8, 4}};
    const frame smaller_frame{gpu, format::bgra8, {8, 2}};
    const frame frame_16_bit{gpu, format::bgra16, {8, 4}};
    FERRY_CHECK_ERROR("8x2", copy(reference, smaller_frame));
    FERRY_CHECK_ERROR("rgba8", copy(reference, frame{gpu, format::rgba8, {8, 4}}));
    FERRY_CHECK_ERROR("8x2", copy(smaller_frame, image_like(reference)));
    FERRY_CHECK_ERROR("bgra16", copy(image_like(reference), frame_16_bit));
    FERRY_CHECK_ERROR("plane", image_like({gpu, format::nv12, {8, 4}}));
    FERRY_CHECK_ERROR("doubles", image_like({gpu, format::of(CV_64FC1), {8, 4}}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
