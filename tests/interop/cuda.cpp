// Tests runs on CUDA streams against the same plan on OpenCL's queue. With FERRY_TEST_CUDA set, the
// reference sweep and the random graphs run on a CUDA stream too.

#include "support/cuda.hpp"

#include <future>

#include <ferry/ferry.hpp>

#include "interop/cuda/ptx.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {
namespace {

using detail::cuda_function;

struct cuda_fixture : device_fixture {
    [[nodiscard]] std::shared_ptr<CUstream_st> create_stream() const {
        static_cast<void>(allocate_cuda_memory(gpu, 1));  // For its context.
        CUstream_st* created = nullptr;
        detail::get_cuda_driver().create_stream(&created, 1);
        return {created,
                [](auto* old) { detail::get_cuda_driver().destroy_stream.call_unchecked(old); }};
    }

    [[nodiscard]] frame upload_to_cuda(const cv::Mat& pixels) const {
        frame result = stream.allocate(format::of(pixels.type()), pixels.size());
        upload(pixels, result);
        return result;
    }

    [[nodiscard]] cv::Mat run_on_opencl(const plan& steps, const cv::Mat& pixels) const {
        return download(steps.run(upload(gpu, pixels)));
    }

    /// Captures `enqueue` in a CUDA graph, and returns a function that launches the graph.
    [[nodiscard]] std::function<void()> capture_graph(const std::function<void()>& enqueue) const {
        void* captured = nullptr;
        void* instance = nullptr;
        cuda_function<void*, int>{"cuStreamBeginCapture_v2"}(handle.get(), 0);
        enqueue();
        cuda_function<void*, void**>{"cuStreamEndCapture"}(handle.get(), &captured);
        cuda_function<void**, void*, std::uint64_t>{"cuGraphInstantiateWithFlags"}(&instance,
                                                                                   captured, 0);
        cuda_function<void*>{"cuGraphDestroy"}(captured);
        const std::shared_ptr<void> owner{
            instance,
            [](void* old) { cuda_function<void*>{"cuGraphExecDestroy"}.call_unchecked(old); }};
        return [this, owner] {
            cuda_function<void*, void*>{"cuGraphLaunch"}(owner.get(), handle.get());
        };
    }

    std::shared_ptr<CUstream_st> handle = create_stream();
    cuda_stream stream{gpu, handle.get()};
    cv::Size size{131, 67};
    cv::Mat image = make_noise(size, CV_8UC3);
    std::vector<cv::Rect> boxes{{0, 0, 40, 30}, {91, 17, 40, 50}, {5, 6, 7, 8}};
};

step make_random_lookup(int seed) {
    return lookup(make_noise({256, 1}, CV_8UC1, seed));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(cuda_ptx)

BOOST_AUTO_TEST_CASE(launch_registers_are_replaced) {
    BOOST_TEST(detail::adapt_ptx_to_cuda("mov.b32 %r1, %envreg3; mov.b32 %r2, %envreg7;") ==
               "mov.b32 %r1, 0; mov.b32 %r2, %nctaid.y;");
    FERRY_CHECK_ERROR("%envreg12", detail::adapt_ptx_to_cuda("mov.b32 %r1, %envreg12;"));
    FERRY_CHECK_ERROR("constant or local", detail::adapt_ptx_to_cuda(".param .u64 .ptr .const a"));
}

BOOST_AUTO_TEST_CASE(dependency_wait_is_inserted_only_where_supported) {
    const std::string kernels = ".entry a(){ld.global.nc.u8 x;} .entry b(){}";
    std::string ptx = ".version 9.0 .target sm_90 " + kernels;
    BOOST_TEST(detail::insert_dependency_waits(ptx));
    BOOST_TEST(ptx.ends_with(
        ".entry a(){griddepcontrol.wait;ld.global.u8 x;} .entry b(){griddepcontrol.wait;}"));
    for (const char* header : {".version 9.0 .target sm_89 ", ".version 8.2 .target sm_90 "}) {
        ptx = header + kernels;
        BOOST_TEST(!detail::insert_dependency_waits(ptx));
        BOOST_TEST(ptx == header + kernels);
    }
}

BOOST_FIXTURE_TEST_CASE(stream_exists_only_where_cuda_is_supported, device_fixture) {
    const bool has_failed = check_throws("CUDA", [&] { const cuda_stream stream{gpu}; });
    BOOST_TEST(has_failed != supports_cuda(gpu));
    FERRY_CHECK_ERROR("in OpenCL memory", get_cuda_pointer(frame{gpu, format::mono8, {2, 2}}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(cuda_streams, cuda_fixture, *require_cuda())

BOOST_AUTO_TEST_CASE(pipelines_equal_those_on_opencl) {
    const step tint = point_step("tint", "pixel.x *= gain;", {{"gain", {0.5F}}});
    for (const pipeline& steps : std::vector<pipeline>{
             {letterbox({64, 64}, 114), convert(format::rgb32f), normalize_imagenet(), planar()},
             {tint, gaussian(3), make_random_lookup(1)},
             {equalize(), grey_world()},
             {statistics()},
             {histogram({.bins = 4096})}}) {
        BOOST_TEST_INFO_SCOPE(steps.front().name);
        const plan compiled{gpu, steps, format::bgr8, size};
        for (int repetition = 0; repetition < 2; ++repetition) {
            BOOST_TEST(check_bytes_equal(download(compiled.run(upload_to_cuda(image))),
                                         run_on_opencl(compiled, image)));
        }
    }
    BOOST_TEST(open_cuda_device().name() == gpu.name());
}

BOOST_AUTO_TEST_CASE(pitched_nv12_surface_at_any_address) {
    const cv::Size extent{66, 34};
    const cv::Mat pixels = make_noise(format::nv12.mat_size(extent), CV_8UC1);
    const plan decode{gpu, {resize({33, 20}), convert(format::rgb8)}, format::nv12, extent};
    const cv::Mat expected = download(decode.run(upload(gpu, pixels, format::nv12)));
    for (const std::size_t shift : {0, 1, 2, 7}) {
        const std::size_t pitch = 128 + shift;
        const auto memory =
            allocate_cuda_memory(gpu, shift + pitch * (pixels.rows - 1) + pixels.cols);
        const frame surface =
            stream.wrap(static_cast<std::byte*>(memory.get()) + shift, format::nv12, extent, pitch);
        upload(pixels, surface);
        BOOST_TEST(check_bytes_equal(download(decode.run(surface)), expected));
    }
}

BOOST_AUTO_TEST_CASE(batches_crops_and_masks) {
    const plan shrink{gpu, {resize({16, 12}), planar()}, format::bgr8, size};
    const frame expected = shrink.make_batch(3);
    const auto memory = allocate_cuda_memory(gpu, 3UL * 3 * 16 * 12);
    const frame batch = stream.wrap_batch(memory.get(), shrink.output(), 3);
    shrink.run(upload(gpu, image), boxes, expected);
    shrink.run(upload_to_cuda(image), boxes, batch);
    BOOST_TEST(check_bytes_equal(download(batch), download(expected)));

    const cv::Mat other = make_noise(size, CV_8UC3, 2);
    shrink.run(std::vector{upload(gpu, other), upload(gpu, image), upload(gpu, other)}, expected);
    shrink.run(std::vector{upload_to_cuda(other), upload_to_cuda(image), upload_to_cuda(other)},
               batch);
    BOOST_TEST(check_bytes_equal(download(batch), download(expected)));

    const cv::Mat mask = make_noise(size, CV_8UC1) > 100;
    const plan measure{gpu, {statistics({.mask = upload_to_cuda(mask)})}, format::bgr8, size};
    BOOST_TEST(
        read_statistics(measure.run(upload_to_cuda(image))).at(1).mean == cv::mean(image, mask)[1],
        boost::test_tools::tolerance(1e-9));
}

BOOST_AUTO_TEST_CASE(source_may_overlap_target) {
    const frame pixels = upload_to_cuda(image);
    plan{gpu, {flip(flip_axis::vertical)}, format::bgr8, size}.run(
        stream.wrap(get_cuda_pointer(pixels), format::bgr8, size), pixels);
    cv::Mat expected;
    cv::flip(image, expected, 0);
    BOOST_TEST(check_bytes_equal(download(pixels), expected));
}

BOOST_AUTO_TEST_CASE(runs_and_updates_do_not_wait_for_the_stream) {
    plan steps{gpu, {make_random_lookup(1), grey_world()}, format::bgr8, size};
    const frame source = upload_to_cuda(image);
    const cv::Mat first_expected = download(steps.run(source));

    struct stream_blocker {
        std::promise<void> release;
        bool has_timed_out = false;
    } blocker;
    const auto wait_for_release = [](void* data) {
        auto& state = *static_cast<stream_blocker*>(data);
        state.has_timed_out = state.release.get_future().wait_for(std::chrono::seconds{20}) ==
                              std::future_status::timeout;
    };
    cuda_function<void*, void (*)(void*), void*>{"cuLaunchHostFunc"}(handle.get(), wait_for_release,
                                                                     &blocker);
    const frame first = steps.run(source);
    steps.update(0, make_random_lookup(2));
    const frame second = steps.run(source);
    blocker.release.set_value();
    BOOST_TEST(check_bytes_equal(download(first), first_expected));
    BOOST_TEST(check_bytes_equal(download(second), run_on_opencl(steps, image)));
    BOOST_TEST(!blocker.has_timed_out);
}

BOOST_AUTO_TEST_CASE(captured_graph_outlives_its_plans) {
    const frame source = upload_to_cuda(image);
    const cv::Mat next_image = make_noise(size, CV_8UC3, 3);
    const frame balanced = stream.allocate(format::bgr8, size);
    const frame batch = stream.allocate(format::bgr8, {16, 3 * 12});
    cv::Mat expected_balanced;
    const frame expected_batch{gpu, batch.format(), batch.size()};
    std::function<void()> launch_graph;
    {
        const auto make_balance = [&](const frame& mask) {
            return plan{
                gpu, {make_random_lookup(1), gaussian(4), grey_world(mask)}, format::bgr8, size};
        };
        const cv::Mat mask = make_noise(size, CV_8UC1) > 100;
        const plan balance = make_balance(upload_to_cuda(mask));
        const plan shrink{gpu, {resize({16, 12})}, format::bgr8, size};
        launch_graph = capture_graph([&] {
            balance.run(source, balanced);
            shrink.run(source, boxes, batch);
        });
        expected_balanced = run_on_opencl(make_balance(upload(gpu, mask)), next_image);
        shrink.run(upload(gpu, next_image), boxes, expected_batch);
    }
    // These would take the memory of the mask and of the table, if those had been freed.
    const frame zeros = upload_to_cuda(make_constant_image(size, 0));
    plan{gpu, {make_random_lookup(2)}, format::bgr8, size}.run(source).wait();
    launch_graph();
    upload(next_image, source);
    launch_graph();
    BOOST_TEST(check_bytes_equal(download(balanced), expected_balanced));
    BOOST_TEST(check_bytes_equal(download(batch), download(expected_batch)));
}

BOOST_AUTO_TEST_CASE(one_plan_runs_on_two_streams_and_threads) {
    const plan measure{gpu, {make_random_lookup(1), histogram()}, format::bgr8, size};
    const auto count_mismatches = [&](int seed) {
        const auto own_handle = create_stream();
        const cv::Mat pixels = make_noise(size, CV_8UC3, seed);
        const frame source = cuda_stream{gpu, own_handle.get()}.allocate(format::bgr8, size);
        upload(pixels, source);
        std::vector<frame> results(200);
        std::ranges::generate(results, [&] { return measure.run(source); });
        const cv::Mat expected = run_on_opencl(measure, pixels);
        return std::ranges::count_if(results, [&](const frame& result) {
            return !check_bytes_equal(download(result), expected);
        });
    };
    auto other = std::async(std::launch::async, count_mismatches, 1);
    BOOST_TEST(count_mismatches(2) == 0);
    BOOST_TEST(other.get() == 0);
}

BOOST_AUTO_TEST_CASE(own_kernel_runs_on_the_stream) {
    const cv::Mat gray = make_noise(size, CV_8UC1);
    const frame target = stream.allocate(format::mono8, size);
    make_add_kernel(gpu)({size}, reads(upload_to_cuda(gray)), writes(target), 9);
    BOOST_TEST(check_bytes_equal(download(target), add_modulo_256(gray, 9)));
}

BOOST_AUTO_TEST_CASE(invalid_pointers_and_mixed_frames_are_rejected) {
    const auto memory = allocate_cuda_memory(gpu, 1000);
    auto* const bytes = static_cast<std::byte*>(memory.get());
    FERRY_CHECK_ERROR("not CUDA device memory", stream.wrap(image.data, format::bgr8, size));
    FERRY_CHECK_ERROR("misaligned", stream.wrap(bytes + 2, format::mono32f, {4, 4}));
    FERRY_CHECK_ERROR("allocation ends after 999",
                      stream.wrap(bytes + 1, format::mono8, {100, 10}));
    FERRY_CHECK_ERROR("pitch", stream.wrap(bytes, format::mono8, {10, 10}, 5));

    const plan copy_image{gpu, {}, format::mono8, {10, 10}};
    const frame on_stream = stream.wrap(bytes, copy_image.input());
    const frame on_opencl{gpu, format::mono8, {10, 10}};
    FERRY_CHECK_ERROR("OpenCL memory", copy_image.run(on_stream, on_opencl));
    FERRY_CHECK_ERROR("OpenCL memory", copy_image.run(on_opencl, on_stream));
    FERRY_CHECK_ERROR(
        "another stream",
        copy_image.run(on_stream, cuda_stream{gpu}.wrap(bytes + 500, copy_image.output())));
    const frame read_only = stream.wrap(static_cast<const void*>(bytes + 500), copy_image.output());
    FERRY_CHECK_ERROR("read-only", copy_image.run(on_stream, read_only));
    FERRY_CHECK_ERROR("pointer to const", copy(on_stream, read_only));
    FERRY_CHECK_ERROR("cuda_stream", on_stream.buffer());
    FERRY_CHECK_ERROR("cuda_stream", mapping{on_stream, access::read});
    FERRY_CHECK_ERROR("cuda_stream", upload_async(make_noise({10, 10}, CV_8UC1), on_stream));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
