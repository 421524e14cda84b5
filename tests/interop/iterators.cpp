#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/algorithm/max_element.hpp>
#include <boost/compute/function.hpp>
#include <boost/compute/functional.hpp>
#include <boost/compute/functional/field.hpp>

#include <ferry/iterators.hpp>
#include <ferry/mapping.hpp>
#include <ferry/memory_usage.hpp>
#include <ferry/submit.hpp>
#include <ferry/transfer.hpp>

#include "mock/opencl_mock.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {
namespace {

// The cases share these and the shapes of their frames, since each new kernel is slow to compile.
BOOST_COMPUTE_FUNCTION(uchar, invert_byte, (uchar value), { return 255 - value; });
BOOST_COMPUTE_FUNCTION(bool, is_bright, (uchar value), { return value > 200; });
BOOST_COMPUTE_FUNCTION(uchar, select_last_dark, (uchar left, uchar right),
                       { return right < 9 ? right : left; });
BOOST_COMPUTE_FUNCTION(bool, is_near, (packed_float3 point), { return point.z < 0.5F; });
BOOST_COMPUTE_FUNCTION(bool, is_darker, (packed_uchar3 left, packed_uchar3 right),
                       { return left.y < right.y; });
BOOST_COMPUTE_FUNCTION(packed_float3, swap_and_scale, (packed_uchar3 color, float gain), {
    const packed_float3 result = {gain * color.z, gain * color.y, gain * color.x};
    return result;
});

constexpr placement unaligned_bytes{.shift = 3, .padding = 5};
constexpr placement unaligned_floats{.shift = 4, .padding = 20};

template <class T>
std::vector<T> to_vector(const cv::Mat& image) {
    return {image.begin<T>(), image.end<T>()};
}

cv::Mat make_uniform_noise(cv::Size size, int type) {
    cv::Mat image{size, type};
    cv::RNG{7}.fill(image, cv::RNG::UNIFORM, 0, 1);
    return image;
}

std::size_t count_bright(const frame& image, compute::command_queue& queue) {
    const auto [first, last] = pixels<uchar>(image);
    return compute::count_if(first, last, is_bright, queue);
}

void invert(const frame& source, const frame& target, compute::command_queue& queue) {
    const auto [first, last] = pixels<uchar>(source);
    compute::transform(first, last, pixels<uchar>(target).begin(), invert_byte, queue);
}

/// Runs every algorithm on bytes, from one padded frame into another.
void check_all_algorithms(const device& gpu, cv::Size size) {
    compute::command_queue& queue = gpu.queue();
    cv::Mat image = make_noise(size, CV_8UC1);
    // These values reveal an algorithm that skips the last pixels.
    image.row(size.height - 1).colRange(size.width - 4, size.width) = 201;
    const guarded_frame source{gpu, image, unaligned_bytes};
    const guarded_frame target{gpu, make_constant_image(size, 0), {.shift = 1, .padding = 2}};
    const auto [first, last] = pixels<uchar>(source.frame());
    const frame_iterator<uchar> out{target.frame()};

    BOOST_TEST(compute::transform(first, last, out, invert_byte, queue).remaining() == 0);
    cv::Mat expected = 255 - image;
    BOOST_TEST(target.check_contents(expected));

    cl_ulong sum = 0;
    compute::reduce(first, last, &sum, queue);
    BOOST_TEST(sum == cv::sum(image)[0]);

    const std::ptrdiff_t bright = cv::countNonZero(image > 200);
    BOOST_TEST(count_bright(source.frame(), queue) == bright);

    BOOST_TEST((compute::copy_if(first, last, out + 2, is_bright, queue) == out + 2 + bright));
    std::copy_if(image.data, image.data + image.total(), expected.data + 2,
                 [](uchar value) { return value > 200; });
    BOOST_TEST(target.check_contents(expected));

    compute::sort(first, last, queue);
    std::array<std::size_t, 256> counts{};
    std::for_each(image.data, image.data + image.total(), [&](uchar value) { ++counts[value]; });
    uchar* next = expected.data;
    for (int value = 0; value < 256; ++value) {
        next = std::fill_n(next, counts[value], value);
    }
    BOOST_TEST(source.check_contents(expected));
}

template <class Iterator>
concept has_buffer = requires(Iterator it) { it.get_buffer(); };
static_assert(has_buffer<compute::buffer_iterator<uchar>>);
static_assert(!has_buffer<frame_iterator<uchar>>);
static_assert(!std::is_convertible_v<decltype(frame_iterator<uchar>{}[0]), uchar>);

}  // namespace

BOOST_FIXTURE_TEST_SUITE(iterators, device_fixture)

BOOST_AUTO_TEST_CASE(algorithms_skip_padding) {
    check_all_algorithms(gpu, select_for_simulator<cv::Size>({431, 307}, {37, 9}));
}

// The overloads use work-groups only on a GPU, which here means on the simulator.
BOOST_AUTO_TEST_CASE(overloads_respect_work_group_limit) {
    cv::Mat1b image = make_noise({37, 9}, CV_8UC1);
    const guarded_frame source{gpu, image, unaligned_bytes};
    const auto [first, last] = pixels<uchar>(source.frame());
    {
        const limited_driver_mock driver{{.max_work_group_size = 12}};
        BOOST_TEST(count_bright(source.frame(), gpu.queue()) == cv::countNonZero(image > 200));
        compute::sort(first, last, gpu.queue());
    }
    std::sort(image.begin(), image.end());
    BOOST_TEST(source.check_contents(image));
}

// In float this count, 2^24 + 1, rounds down, and Boost's own algorithms miss the last pixel.
BOOST_AUTO_TEST_CASE(algorithms_process_last_pixel_above_float_precision, *skip_on_simulator()) {
    check_all_algorithms(gpu, {24929, 673});
}

BOOST_AUTO_TEST_CASE(algorithms_handle_frames_above_8k, *skip_on_simulator()) {
    const cv::Size size{7697, 4369};
    BOOST_TEST_REQUIRE(static_cast<int>(static_cast<float>(size.area())) < size.area());
    const frame image =
        upload(gpu, make_constant_image(size + cv::Size{1, 0}, 3)).region({{}, size});
    invert(image, image, gpu.queue());
    BOOST_TEST(count_bright(image, gpu.queue()) == size.area());
    const auto [first, last] = pixels<uchar>(image);
    cl_ulong sum = 0;
    compute::reduce(first, last, &sum, gpu.queue());
    BOOST_TEST(sum == cl_ulong{252} * size.area());
    FERRY_CHECK_ERROR("more than 2^24", compute::max_element(first, last, gpu.queue()));
}

BOOST_AUTO_TEST_CASE(binary_transform_reads_frame_and_plane) {
    const cv::Size size{21, 6};
    const cv::Mat3b colors = make_noise(size, CV_8UC3);
    const cv::Mat1f planes = make_uniform_noise({21, 18}, CV_32F);
    const guarded_frame source{gpu, colors, unaligned_bytes};
    const guarded_frame target{gpu, make_noise(size, CV_32FC3), unaligned_floats};
    const frame gains = upload(gpu, planes, format::rgb32f.as_planar()).plane(2);

    const auto [first, last] = pixels<packed_uchar3>(source.frame());
    compute::transform(first, last, pixels<float>(gains).begin(),
                       pixels<packed_float3>(target.frame()).begin(), swap_and_scale, gpu.queue());

    cv::Mat3f expected{size};
    expected.forEach([&](cv::Vec3f& point, const int* at) {
        const cv::Vec3f color = colors(at);
        point = cv::Vec3f{color[2], color[1], color[0]} * planes(12 + at[0], at[1]);
    });
    BOOST_TEST(target.check_contents(expected));
}

BOOST_AUTO_TEST_CASE(reduce_takes_vectors_and_any_function) {
    const auto size = select_for_simulator<cv::Size>({401, 203}, {13, 5});
    const cv::Mat image = make_noise(size, CV_8UC4);
    const guarded_frame colors{gpu, image, unaligned_floats};
    const auto [first, last] = pixels<compute::uchar4_>(colors.frame());
    compute::uint4_ sums;
    compute::reduce(first, last, &sums, gpu.queue());
    BOOST_TEST(cv::Scalar(sums[0], sums[1], sums[2], sums[3]) == cv::sum(image));

    const cv::Mat cloud = make_uniform_noise(size, CV_32FC3);
    const auto points = pixels<packed_float3>(upload(gpu, cloud));
    float farthest = 0;
    compute::transform_reduce(points.first, points.last, &farthest, compute::field<float>("z"),
                              compute::max<float>{}, gpu.queue());
    BOOST_TEST(farthest == cv::norm(cloud.reshape(1, size.area()).col(2), cv::NORM_INF));
}

BOOST_AUTO_TEST_CASE(functions_may_have_common_names) {
    BOOST_COMPUTE_FUNCTION(float, value, (float x), { return step(5.5f, x); });
    BOOST_COMPUTE_FUNCTION(bool, count, (float x, float y), { return x > y; });
    const cv::Mat2f vectors =
        (cv::Mat2f(1, 3) << cv::Vec2f{3, 4}, cv::Vec2f{5, 12}, cv::Vec2f{0, 6});
    const auto [first, last] = pixels<compute::float2_>(upload(gpu, vectors));
    const frame result{gpu, format::mono32f, vectors.size()};
    const auto lengths = pixels<float>(result);
    compute::transform(first, last, lengths.first, compute::length<float>{}, gpu.queue());
    compute::sort(lengths.first, lengths.last, count, gpu.queue());
    BOOST_TEST(cv::norm(download(result), cv::Matx13f{13, 6, 5}, cv::NORM_INF) < 1e-5);
    float long_count = 0;
    compute::transform_reduce(lengths.first, lengths.last, &long_count, value,
                              compute::plus<float>{}, gpu.queue());
    BOOST_TEST(long_count == 2);
}

BOOST_AUTO_TEST_CASE(reduce_preserves_operand_order) {
    const cv::Mat image = make_noise({101, 53}, CV_8UC1);
    const auto first = pixels<uchar>(upload(gpu, image)).begin() + 5;
    const frame result = upload(gpu, make_constant_image({1, 1}, 77));
    const auto reduce_prefix = [&](int count) {
        compute::reduce(first, first + count, pixels<uchar>(result).begin(), select_last_dark,
                        gpu.queue());
        return int{*download(result).data};
    };
    BOOST_TEST(reduce_prefix(0) == 77);
    for (const int count : {1, 2, 127, 128, 129, 1025, 5348}) {
        const int expected =
            std::accumulate(image.data + 6, image.data + 5 + count, image.data[5],
                            [](uchar left, uchar right) { return right < 9 ? right : left; });
        BOOST_TEST(reduce_prefix(count) == expected, count << " pixels");
    }
}

BOOST_AUTO_TEST_CASE(copy_if_fills_frame_of_exact_capacity) {
    const cv::Mat cloud = make_uniform_noise({19, 7}, CV_32FC3);
    std::vector near = to_vector<cv::Vec3f>(cloud);
    std::erase_if(near, [](const cv::Vec3f& point) { return point[2] >= 0.5F; });
    const cv::Mat expected{near};
    const cv::Mat before = make_noise(expected.size(), CV_32FC3);
    const guarded_frame source{gpu, cloud, unaligned_floats};
    const guarded_frame target{gpu, before, unaligned_floats};
    const auto points = pixels<packed_float3>(source.frame());
    const frame_iterator<packed_float3> out{target.frame()};

    FERRY_CHECK_ERROR("does not fit",
                      compute::copy_if(points.first, points.last, out + 1, is_near, gpu.queue()));
    BOOST_TEST(target.check_contents(before));
    compute::copy_if(points.first, points.last, out, is_near, gpu.queue());
    BOOST_TEST(target.check_contents(expected));
}

BOOST_AUTO_TEST_CASE(output_may_overlap_input) {
    cv::Mat image = make_noise({37, 9}, CV_8UC1);
    const guarded_frame shared{gpu, image, unaligned_bytes};
    const auto [first, last] = pixels<uchar>(shared.frame());

    invert(shared.frame(), shared.frame(), gpu.queue());  // Builds the kernel.
    BOOST_TEST(count_driver_calls([&] {
                   invert(shared.frame(), shared.frame(), gpu.queue());
               }).buffer_count == 0);
    BOOST_TEST(shared.check_contents(image));

    const cv::Rect from{0, 0, 30, 8};
    const cv::Rect to = from + cv::Point{2, 1};
    invert(shared.frame().region(from), shared.frame().region(to), gpu.queue());
    cv::Mat{255 - image(from)}.copyTo(image(to));
    BOOST_TEST(shared.check_contents(image));

    compute::transform(first, last - 1, first + 1, invert_byte, gpu.queue());
    const cv::Mat row = image.reshape(1, 1);
    cv::Mat{255 - row.colRange(0, row.cols - 1)}.copyTo(row.colRange(1, row.cols));
    BOOST_TEST(shared.check_contents(image));

    std::vector bright = to_vector<uchar>(image);
    std::erase_if(bright, [](uchar value) { return value <= 200; });
    const auto end = compute::copy_if(first, last, first + 40, is_bright, gpu.queue());
    BOOST_TEST((end == first + 40 + std::ssize(bright)));
    std::ranges::copy(bright, image.data + 40);
    BOOST_TEST(shared.check_contents(image));
}

BOOST_AUTO_TEST_CASE(buffer_iterator_output_may_overlap_input) {
    const cv::Mat image = make_noise({64, 1}, CV_8UC1);
    const frame shared = upload(gpu, image);
    const auto [first, last] = pixels<uchar>(shared);
    const compute::buffer_iterator<uchar> out{shared.buffer(), shared.offset() + 1};
    compute::transform(first, last - 1, out, invert_byte, gpu.queue());
    BOOST_TEST(check_bytes_equal(download(shared).colRange(1, 64), 255 - image.colRange(0, 63)));
}

BOOST_AUTO_TEST_CASE(sort_is_stable_on_subranges) {
    const auto size = select_for_simulator<cv::Size>({83, 51}, {13, 11});
    for (const int count : {0, 1, 2, 3, 64, 65, size.area() - 5}) {
        cv::Mat3b colors = make_noise(size, CV_8UC3, count);
        const guarded_frame image{gpu, colors, unaligned_bytes};
        const auto first = pixels<packed_uchar3>(image.frame()).begin() + 4;
        compute::sort(first, first + count, is_darker, gpu.queue());
        std::multimap<int, cv::Vec3b> by_green;  // Equal keys stay in the order of insertion.
        for (const cv::Vec3b& color : std::span{colors[0] + 4, static_cast<std::size_t>(count)}) {
            by_green.emplace(color[1], color);
        }
        std::ranges::transform(by_green, colors[0] + 4,
                               [](const auto& entry) { return entry.second; });
        BOOST_TEST(image.check_contents(colors));
    }
}

BOOST_AUTO_TEST_CASE(sort_puts_missing_depths_last) {
    cv::Mat1f depths = make_uniform_noise({select_for_simulator(3001, 101), 1}, CV_32F);
    const float missing = std::numeric_limits<float>::quiet_NaN();
    depths.setTo(missing, depths < 0.3);
    const frame image = upload(gpu, depths);
    const auto [first, last] = pixels<float>(image);
    compute::sort(first, last, gpu.queue());
    std::sort(depths.begin(),
              std::partition(depths.begin(), depths.end(), [](float z) { return !std::isnan(z); }));
    BOOST_TEST(check_bytes_equal(download(image), depths));
}

BOOST_AUTO_TEST_CASE(regions_share_one_program) {
    const cv::Mat image = make_noise({40, 30}, CV_8UC1);
    const frame parent_image = upload(gpu, image);
    const auto cache = compute::program_cache::get_global_cache(gpu.context());
    std::size_t program_count = 0;
    for (const cv::Rect area : {cv::Rect{1, 2, 9, 7}, {0, 0, 30, 4}, {17, 20, 4, 10}}) {
        BOOST_TEST(count_bright(parent_image.region(area), gpu.queue()) ==
                   cv::countNonZero(image(area) > 200));
        program_count = program_count == 0 ? cache->size() : program_count;
        BOOST_TEST(cache->size() == program_count);
    }
}

BOOST_AUTO_TEST_CASE(algorithms_are_ordered_on_another_queue, *skip_on_simulator()) {
    const cv::Mat image = make_noise({64, 48}, CV_8UC1);
    const cv::Rect area{1, 1, 60, 40};
    const frame source = upload(gpu, make_constant_image(image.size(), 0));
    const frame target = upload(gpu, make_constant_image(image.size(), 0));
    compute::command_queue queue = create_queue();
    pending_transfer pending_upload;
    blocking_user_event blocker{gpu};
    pending_upload = upload_async(image, source, {.after = blocker.events()});
    invert(source.region(area), target.region(area), queue);
    queue.flush();
    blocker.complete();
    BOOST_TEST(check_bytes_equal(download(target.region(area)), 255 - image(area)));
}

BOOST_AUTO_TEST_CASE(frames_return_to_the_pool_after_an_algorithm) {
    {
        const frame image = upload(gpu, make_constant_image({9, 7}, 250)).region({1, 1, 7, 5});
        BOOST_TEST(count_bright(image, gpu.queue()) == 35);
        submit(gpu.queue(), {reads(image)},
               [&] { BOOST_TEST(count_bright(image, gpu.queue()) == 35); });
    }
    BOOST_TEST(memory_usage_of(gpu).cached_frames > 0);
}

BOOST_AUTO_TEST_CASE(boost_algorithms_run_without_overloads) {
    cv::Mat1b image = make_noise({23, 11}, CV_8UC1) / 2;
    image(6, 17) = 255;
    const guarded_frame source{gpu, image, unaligned_bytes};
    const auto [first, last] = pixels<uchar>(source.frame());
    BOOST_TEST(compute::max_element(first, last, gpu.queue()).position() == cv::Point(17, 6));
    compute::fill(first + 23, last, 9, gpu.queue());
    image.rowRange(1, 11) = 9;
    BOOST_TEST(source.check_contents(image));
}

BOOST_AUTO_TEST_CASE(boost_algorithms_cannot_write_read_only_view, *skip_on_simulator()) {
    const auto [first, last] =
        pixels<uchar>(upload(gpu, make_constant_image({8, 8}, 0)).read_only_view());
    BOOST_CHECK_THROW(compute::fill(first, last, 1, gpu.queue()), compute::opencl_error);
}

BOOST_AUTO_TEST_CASE(invalid_arguments_throw) {
    compute::command_queue& queue = gpu.queue();
    const frame image = upload(gpu, make_constant_image({8, 8}, 0));
    const frame smaller = image.region({0, 0, 4, 4});
    FERRY_CHECK_ERROR("empty", pixels<uchar>(frame{}));
    FERRY_CHECK_ERROR("are ferry::packed_uchar3, not compute::uchar4_",
                      pixels<compute::uchar4_>(frame{gpu, format::bgr8, {8, 8}}));
    FERRY_CHECK_ERROR("several planes", pixels<uchar>(frame{gpu, format::nv12, {8, 8}}));
    FERRY_CHECK_ERROR(
        "multiples of 4 bytes",
        pixels<compute::uchar4_>(
            guarded_frame{gpu, make_noise({4, 4}, CV_8UC4), unaligned_bytes}.frame()));
    FERRY_CHECK_ERROR("does not fit", invert(image, smaller, queue));
    FERRY_CHECK_ERROR("read-only", invert(image, image.read_only_view(), queue));
    FERRY_CHECK_ERROR("different frames", pixels<uchar>(image).last - pixels<uchar>(smaller).first);
    FERRY_CHECK_ERROR("outside", pixels<uchar>(image).last + 1 - pixels<uchar>(image).first);
    FERRY_CHECK_ERROR("another device", count_bright(image, device{}.queue()));

    const auto range = pixels<uchar>(image);
    const mapping mapped{image, access::read};
    FERRY_CHECK_ERROR("mapped", count_bright(image, queue));
    FERRY_CHECK_ERROR("mapped", compute::fill(range.first, range.last, 0, queue));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
