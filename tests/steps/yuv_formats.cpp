// Tests YUV formats as inputs and outputs, and pipelines that stay in YUV.

#include "reference/test_utilities.hpp"
#include "reference/yuv.hpp"

namespace ferry::test {
namespace {

/// A frame of YUV noise, and a host copy of its planes.
struct yuv_input {
    yuv_input(const device& gpu, const format& yuv_format, cv::Size size)
        : image{gpu, yuv_format, size} {
        cv::RNG random(size.area());
        planes = make_random_yuv(yuv_format, size, random);
        for (int index = 0; const cv::Mat& plane : planes) {
            upload(plane, image.plane(index++));
        }
    }

    [[nodiscard]] frame run(const pipeline& steps) const {
        return plan{image.device(), steps, image.format(), image.size()}.run(image);
    }

    frame image;
    plane_list planes;
};

std::vector<cv::Size> get_yuv_test_sizes(const format& yuv_format) {
    const int odd_offset = yuv_format.get_plane_count() > 1 ? 1 : 0;
    return {select_for_simulator<cv::Size>({150, 12}, {18, 8}),
            select_for_simulator<cv::Size>({36 + odd_offset, 9}, {10 + odd_offset, 9})};
}

/// Calls `check` with each format, and a device of each lane width in turn.
void for_each_format(std::initializer_list<const char*> names, const auto& check) {
    for (std::size_t index = 0; const char* name : names) {
        for (std::size_t lane_index = 0; lane_index < lane_widths.size(); ++lane_index) {
            if (is_exhaustive_run() || lane_index == (index + 3) % lane_widths.size()) {
                BOOST_TEST_INFO_SCOPE(name << " with " << lane_widths[lane_index] << " lanes");
                check(open_device_with_lanes(lane_widths[lane_index]), format::named(name));
            }
        }
        ++index;
    }
}

/// Compares the planes of `actual` with `expected`. The tolerance is half a code for rounding, plus
/// a margin for floats and 16-bit intermediate images.
void check_planes(const frame& actual, const yuv_planes& expected) {
    const yuv_planes planes = normalize_yuv(actual.format(), download_planes(actual));
    for (int index = 0; index < 3; ++index) {
        BOOST_TEST_INFO_SCOPE("plane " << index << " of " << actual.size());
        BOOST_TEST_REQUIRE(planes[index].size() == expected[index].size());
        BOOST_TEST(cv::norm(planes[index], expected[index], cv::NORM_INF) <=
                   0.51 * get_code_size(actual.format()) + 1e-4);
    }
}

/// Samples each plane of `input` linearly, at the positions that `to_input` gives.
yuv_planes warp_planes(const yuv_input& input, const frame& output, const position_map& to_input) {
    const yuv_planes source = normalize_yuv(input.image.format(), input.planes);
    yuv_planes result;
    for (int index = 0; index < 3; ++index) {
        const cv::Size block = index == 0 ? cv::Size{1, 1} : output.format().get_size_alignment();
        const cv::Point2d origin =
            index == 0 ? cv::Point2d{} : get_first_chroma_position(output.format());
        result[index].create(output.format().plane_size(index, output.size()));
        for (int y = 0; y < result[index].rows; ++y) {
            for (int x = 0; x < result[index].cols; ++x) {
                const cv::Point2d position =
                    to_input(origin + cv::Point2d(x * block.width, y * block.height));
                result[index](y, x) =
                    index == 0 ? interpolate_plane(source[0], position)
                               : interpolate_chroma(input.image.format(), source[index], position);
            }
        }
    }
    return result;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(yuv_formats)

BOOST_AUTO_TEST_CASE(decoding_follows_matrix_range_depth_and_siting) {
    for_each_format(
        {"p010_bt2020", "yuv420p10_full", "i422_bt709", "nv16", "yuv444p12_smpte240m", "p216_fcc",
         "nv24_full", "i420_bt709_left", "p010_bt2020_topleft", "nv21_full_center", "uyvy_left"},
        [](const device& gpu, const format& yuv_format) {
            for (const cv::Size size : get_yuv_test_sizes(yuv_format)) {
                const yuv_input input{gpu, yuv_format, size};
                cv::Mat actual;
                download(input.run({convert(format::bgr32f)})).convertTo(actual, CV_64F);
                BOOST_TEST(cv::norm(actual, decode_yuv(yuv_format, input.planes), cv::NORM_INF) <
                           5e-5);
            }
        });
}

BOOST_AUTO_TEST_CASE(warps_sample_the_decoded_image) {
    for_each_format({"p010", "yuv422p10", "i420_left", "nv16"}, [](const device& gpu,
                                                                   const format& yuv_format) {
        const yuv_input input{gpu, yuv_format, select_for_simulator<cv::Size>({151, 13}, {15, 9})};
        const cv::Rect window{cv::Point{2, 2}, cv::Point{input.image.size()}};
        cv::Mat decoded;
        decode_yuv(yuv_format, input.planes).convertTo(decoded, CV_32F);
        for (const step& warp : {resize({10, 7}), rotate(10)}) {
            const cv::Mat actual = download(input.run({warp, convert(format::bgr32f)}));
            BOOST_TEST(cv::norm(actual, run_on_host(gpu, {warp}, decoded), cv::NORM_INF) < 1e-4);
        }
        // A crop is a region, so chroma at its upper and left edges is not interpolated.
        const cv::Mat cropped = download(input.run({crop(window), convert(format::bgr32f)}));
        const cv::Rect inner{cv::Point{1, 1}, cv::Point{window.size()}};
        BOOST_TEST(cv::norm(cropped(inner), decoded(window)(inner), cv::NORM_INF) < 1e-4);
    });
}

BOOST_AUTO_TEST_CASE(encoding_follows_matrix_range_depth_and_siting) {
    for_each_format({"i420_bt709_left", "p010_bt2020", "i444_full", "yuv422p10_left", "nv21",
                     "yuv444p10_full", "nv24"},
                    [](const device& gpu, const format& yuv_format) {
                        for (const cv::Size size : get_yuv_test_sizes(yuv_format)) {
                            cv::Mat bgr = make_noise(size, CV_8UC3);
                            bgr.row(0) = cv::Scalar{255, 0, 0};  // The largest U.
                            const plan encode{gpu, {convert(yuv_format)}, format::bgr8, size};
                            const frame actual = encode.run(upload(gpu, bgr));
                            bgr.convertTo(bgr, CV_64F, 1.0 / 255);
                            check_planes(actual, encode_yuv(yuv_format, bgr));
                        }
                    });
}

BOOST_FIXTURE_TEST_CASE(flip_keeps_a_color_outside_the_rgb_cube, device_fixture) {
    cv::Mat nv12 = make_constant_image({8, 12}, 173);
    format::nv12.get_plane(nv12, 1, {8, 8}) = cv::Scalar{42, 26};
    const pipeline steps{flip(flip_axis::horizontal), convert(format::nv12)};
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, steps, format::nv12, nv12), nv12));
}

BOOST_AUTO_TEST_CASE(flips_quarter_turns_and_even_crops_move_samples_exactly) {
    for_each_format(
        {"i420_bt709_left", "p010_topleft", "nv21", "yuv444p10"},
        [](const device& gpu, const format& yuv_format) {
            const int odd_offset = yuv_format.bits == 0 ? 1 : 0;
            const yuv_input input{gpu, yuv_format,
                                  select_for_simulator<cv::Size>(
                                      {150 + odd_offset, 20 + odd_offset}, {18 + odd_offset, 12})};
            const cv::Rect window{cv::Point{4, 2}, cv::Point{input.image.size()}};
            const plane_list actual = download_planes(input.run(
                {crop(window), flip(flip_axis::horizontal), rotate(90), convert(yuv_format)}));
            for (int index = 0; index < yuv_format.get_plane_count(); ++index) {
                cv::Mat expected;
                cv::flip(read_raw_plane(input.image.region(window), index), expected, 1);
                cv::rotate(expected, expected, cv::ROTATE_90_CLOCKWISE);
                BOOST_TEST(check_bytes_equal(actual[index], expected));
            }
        });
}

BOOST_AUTO_TEST_CASE(warps_interpolate_each_plane_at_its_siting) {
    for_each_format({"p010_topleft", "nv12", "yuyv_left", "i420_left"}, [](const device& gpu,
                                                                           const format& source) {
        const auto size = select_for_simulator<cv::Size>({600, 24}, {20, 12});
        const yuv_input input{gpu, source, size};
        const format target =
            source.get_plane_count() == 1 ? format::named("yuv422p10_left") : source;
        const camera lens{size,
                          {2.0 * size.width, 2.0 * size.width, size.width / 2.0, 5},
                          lens_model::radial_tangential,
                          {-0.3, 0.1, 0, 0}};
        for (const step& warp : {undistort(lens, {.border = border::replicate}),
                                 resize({size.width * 3 / 5 / 2 * 2, 8})}) {
            const plan compiled_plan{gpu, {warp, convert(target)}, source, size};
            const frame actual = compiled_plan.run(input.image);
            const yuv_planes expected = warp_planes(input, actual, [&](cv::Point2d position) {
                return compiled_plan.to_source(position).value();
            });
            const yuv_planes planes = normalize_yuv(target, download_planes(actual));
            for (int index = 0; index < 3; ++index) {
                // The position error is a millionth of the width, and the noise has slopes of up to
                // 1.2.
                BOOST_TEST(cv::norm(planes[index], expected[index], cv::NORM_INF) <=
                           0.5 * get_code_size(target) + 1.2e-6 * size.width);
            }
        }
    });
}

BOOST_FIXTURE_TEST_CASE(letterbox_pads_with_the_fill_color, device_fixture) {
    const format source = format::named("i420_bt709_left");
    const frame padded =
        yuv_input{gpu, source, {16, 8}}.run({letterbox({16, 16}, {255, 0, 0}), convert(source)});
    // The expected values are Y, U and V of pure blue in BT.709.
    for (int index = 0; const int expected : {32, 240, 118}) {
        BOOST_TEST(read_raw_plane(padded, index++).at<uchar>(0, 0) == expected);
    }
}

BOOST_FIXTURE_TEST_CASE(odd_sizes_pass_through_mats_batches_and_streams, device_fixture) {
    const cv::Size size{11, 9};
    const yuv_input input{gpu, format::i420, size};
    const plan identity{gpu, {convert(format::i420)}, format::i420, size};
    const cv::Mat stacked = download(input.image);
    BOOST_TEST(stacked.size() == cv::Size(12, 15));

    const frame batch = identity.make_batch(2);
    identity.run(std::vector{input.image, input.image}, batch);
    stream frames{identity};
    frames.push(stacked);
    const frame uploaded{gpu, format::i420, size};
    upload(stacked, uploaded);
    for (const cv::Mat& result :
         {run_on_host(identity, stacked), download(identity.slot(batch, 1)), frames.pop()->image,
          mapping{uploaded, access::read}.mat().clone()}) {
        for (int index = 0; index < 3; ++index) {
            BOOST_TEST(check_bytes_equal(format::i420.get_plane(result, index, size),
                                         input.planes[index]));
        }
    }
}

BOOST_FIXTURE_TEST_CASE(crops_in_a_batch_equal_regions, device_fixture) {
    const yuv_input input{gpu, format::named("i420_left"), {24, 20}};
    const std::vector<cv::Rect> crops{{2, 4, 12, 10}, {8, 0, 16, 16}};
    for (const format& target : {format::bgr8, input.image.format()}) {
        const pipeline steps{resize({8, 8}), convert(target)};
        const plan compiled_plan{gpu, steps, input.image.format(), input.image.size()};
        const frame batch = compiled_plan.make_batch(2);
        compiled_plan.run(input.image, crops, batch);
        for (int index = 0; const cv::Rect& area : crops) {
            const plan region_plan{gpu, steps, input.image.format(), area.size()};
            BOOST_TEST(check_bytes_equal(download(compiled_plan.slot(batch, index++)),
                                         download(region_plan.run(input.image.region(area)))));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
