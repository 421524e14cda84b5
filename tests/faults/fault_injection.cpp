// Runs each operation once for every OpenCL call that it makes and every kind of fault.

#include <chrono>
#include <thread>

#include <opencv2/core/ocl.hpp>

#include <ferry/ferry.hpp>

#include "mock/opencl_mock.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {
namespace {

/// Computes an image from an input image on a device.
using image_operation = std::function<cv::Mat(const device&, const cv::Mat&)>;

/// Waits up to about 5 s for get_reference_count() to equal `expected_count`, and returns whether
/// it does. The driver's threads may release the last references late.
bool wait_for_reference_count(long expected_count) {
    for (int attempt = 0; attempt < 5000 && get_reference_count() != expected_count; ++attempt) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    return get_reference_count() == expected_count;
}

struct fault_scenario {
    image_operation operation;
    cv::Mat input;
    cv::Mat expected;
    device_options options{};
    /// Each run reuses this device's context, because creating a context is slow on a GPU.
    device context_provider{};
};

/// Runs `scenario` with a fault after `success_count` calls, and then without one, and checks both
/// results. Returns whether the first run made enough calls to reach the fault.
bool check_single_fault(fault_kind kind, int success_count, const fault_scenario& scenario) {
    const device gpu{
        compute::command_queue{scenario.context_provider.context(),
                               scenario.context_provider.info().id, CL_QUEUE_PROFILING_ENABLE},
        scenario.options};
    // Leave a buffer in the pool, to detect that an allocation failure trims the pool.
    static_cast<void>(frame{gpu, format::mono8, {4096, 4096}});
    const std::size_t initial_cached_bytes = memory_usage_of(gpu).cached_frames;

    std::optional<cv::Mat> result;
    std::string error_message;
    start_fault_injection(kind, success_count);
    try {
        result = scenario.operation(gpu, scenario.input);
    } catch (const error& exception) {
        error_message = exception.what();
    }
    const std::string_view failed_function = stop_fault_injection();
    BOOST_TEST_INFO_SCOPE("call " << success_count << ", " << failed_function << ": "
                                  << error_message);
    if (result) {
        BOOST_TEST(check_bytes_equal(*result, scenario.expected));
    } else {
        BOOST_TEST(error_message.find(kind == fault_kind::out_of_host_memory
                                          ? "Out of Host Memory"
                                          : "Out of Resources") != std::string::npos);
    }
    if (kind == fault_kind::allocation_failure && !failed_function.empty()) {
        BOOST_TEST(result.has_value());
        BOOST_TEST(memory_usage_of(gpu).cached_frames < initial_cached_bytes);
    }
    BOOST_TEST(check_bytes_equal(scenario.operation(gpu, scenario.input), scenario.expected));
    return !failed_function.empty();
}

/// Injects a fault of `kind` at each call of `scenario` in turn, and checks for leaked references.
void check_fault_at_each_call(fault_kind kind, const fault_scenario& scenario) {
    BOOST_TEST_INFO_SCOPE("fault_kind " << static_cast<int>(kind));
    int success_count = 0;
    for (bool is_fault_reached = true; is_fault_reached; ++success_count) {
        const long initial_count = get_reference_count();
        is_fault_reached = check_single_fault(kind, success_count, scenario);
        BOOST_TEST(wait_for_reference_count(initial_count),
                   "OpenCL references leaked after call " << success_count << " failed");
    }
    BOOST_TEST(success_count > 2);
}

/// Checks every kind of fault at every call: `operation` must return `expected` or throw
/// ferry::error, leak nothing, and leave the device usable. After an allocation failure it must
/// trim the pools and return `expected`.
void check_all_faults(const image_operation& operation, const cv::Mat& input,
                      const cv::Mat& expected, const device_options& options = {}) {
    const fault_scenario scenario{operation, input, expected, options};
    const auto check_each_fault_kind = [&] {
        for (const fault_kind kind :
             {fault_kind::out_of_resources, fault_kind::out_of_host_memory, fault_kind::device_lost,
              fault_kind::command_failure, fault_kind::allocation_failure}) {
            check_fault_at_each_call(kind, scenario);
        }
    };
    if (scenario.context_provider.info().unified_memory) {
        check_each_fault_kind();
    }
    BOOST_TEST_INFO_SCOPE("as a discrete GPU");
    const discrete_gpu_override discrete_gpu;
    check_each_fault_kind();
}

/// Returns a region of a wider image, so that its rows are padded.
cv::Mat make_padded_image() {
    return make_noise({70, 9}, CV_8UC3).colRange(1, 66);
}

image_operation make_round_trip(route method) {
    return [method](const device& gpu, const cv::Mat& input) {
        return download(upload(gpu, input, {method}), {method});
    };
}

plan make_negation_plan(const device& gpu, const cv::Mat& input) {
    return {gpu, {scale(-1, 255)}, format::bgr8, input.size()};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(fault_injection)

BOOST_AUTO_TEST_CASE(mock_counts_held_references) {
    const device gpu;
    const long initial_count = get_reference_count();
    {
        const compute::buffer buffer{gpu.context(), 4};
        const compute::event marker = gpu.queue().enqueue_marker();
        BOOST_TEST(get_reference_count() == initial_count + 2);
    }
    BOOST_TEST(get_reference_count() == initial_count);
}

BOOST_AUTO_TEST_CASE(device_creation_handles_faults) {
    const auto open_device_and_transfer = [](const device& /*gpu*/, const cv::Mat& input) {
        return download(upload(device{}, input));
    };
    check_fault_at_each_call(fault_kind::out_of_resources,
                             {open_device_and_transfer, make_padded_image(), make_padded_image()});
}

BOOST_AUTO_TEST_CASE(each_transfer_method_handles_faults) {
    for (const route method : get_routes(direction::down)) {
        BOOST_TEST_INFO_SCOPE(to_string(method));
        check_all_faults(make_round_trip(method), make_padded_image(), make_padded_image());
    }
}

BOOST_AUTO_TEST_CASE(chunked_transfer_handles_faults) {
    const cv::Mat large_image = make_noise({1400, 700}, CV_8UC3);
    for (const route method : {route::staged, route::automatic}) {
        BOOST_TEST_INFO_SCOPE(to_string(method));
        check_all_faults(make_round_trip(method), large_image, large_image);
    }
}

BOOST_AUTO_TEST_CASE(async_transfer_handles_faults) {
    const auto run_round_trip = [](const device& gpu, const cv::Mat& input) {
        const frame device_frame{gpu, format::bgr8, input.size()};
        cv::Mat result;
        const pending_transfer pending_upload = upload_async(input, device_frame);
        download_async(device_frame, result).wait();
        return result;
    };
    check_all_faults(run_round_trip, make_padded_image(), make_padded_image());
}

BOOST_AUTO_TEST_CASE(async_read_write_transfer_handles_faults) {
    const auto run_round_trip = [](const device& gpu, const cv::Mat& input) {
        const frame first{gpu, format::bgr8, input.size()};
        const frame second{gpu, format::bgr8, input.size()};
        cv::Mat result;
        const pending_transfer pending_upload = upload_async(input, first, {route::read_write});
        copy(first, second);
        download_async(second, result, {route::read_write}).wait();
        return result;
    };
    check_all_faults(run_round_trip, make_padded_image(), make_padded_image());
}

BOOST_AUTO_TEST_CASE(borrowed_destructor_handles_faults) {
    const auto add_one = [](const device& gpu, const cv::Mat& input) {
        cv::Mat result = input.clone();
        {
            const borrowed binding{gpu, result};
            make_add_kernel(gpu)({result.size()}, reads(binding.frame()), writes(binding.frame()),
                                 1);
        }
        return result;
    };
    const cv::Mat input = make_noise({33, 5}, CV_8UC1);
    check_all_faults(add_one, input, add_modulo_256(input, 1));
}

BOOST_AUTO_TEST_CASE(traced_in_place_kernel_and_image2d_copy_handle_faults) {
    const auto add_one = [](const device& gpu, const cv::Mat& input) {
        const frame device_frame = upload(gpu, input);
        make_add_kernel(gpu)({input.size()}, reads(device_frame), writes(device_frame), 1);
        const compute::image2d image = image_like(device_frame);
        const frame result{gpu, format::mono8, input.size()};
        copy(device_frame, image);
        copy(image, result);
        return download(result);
    };
    const cv::Mat input = make_noise({33, 5}, CV_8UC1);
    check_all_faults(add_one, input, add_modulo_256(input, 1), {.timeline = true});
}

BOOST_AUTO_TEST_CASE(kernel_on_frame_shared_with_umat_handles_faults,
                     *boost::unit_test::precondition([](auto) { return cv::ocl::haveOpenCL(); })) {
    const auto add_one = [](const device& gpu, const cv::Mat& input) {
        const frame device_frame = upload(gpu, input);
        attach_opencv(gpu);
        const cv::UMat shared_umat = as_umat(device_frame);
        make_add_kernel(gpu)({input.size()}, reads(device_frame), writes(device_frame), 1);
        return download(device_frame);
    };
    const cv::Mat input = make_noise({33, 5}, CV_8UC1);
    check_all_faults(add_one, input, add_modulo_256(input, 1));
}

BOOST_AUTO_TEST_CASE(submit_and_constants_handle_faults) {
    const auto copy_constants = [](const device& gpu, const cv::Mat& input) {
        const constants<cv::Vec4b> values{gpu, input.at<cv::Vec4b>(0)};
        const frame target{gpu, format::bgra8, {1, 1}};
        const kernel copy_value{
            gpu, "kernel void copy_value(constant uchar4* in, global uchar4* out) { *out = *in; }",
            "copy_value"};
        copy_value({{1, 1}}, values, argument::pointer_to(writes(target)));
        submit(gpu.queue(), {reads(target)}, [] {});
        return download(target);
    };
    check_all_faults(copy_constants, make_noise({1, 1}, CV_8UC4), make_noise({1, 1}, CV_8UC4));
}

BOOST_AUTO_TEST_CASE(mapping_copy_and_host_mat_handle_faults) {
    const auto run_round_trip = [](const device& gpu, const cv::Mat& input) {
        const frame first{gpu, format::bgr8, input.size()};
        const frame second{gpu, format::bgr8, input.size()};
        input.copyTo(mapping{first, access::write}.mat());
        copy(first, second);
        cv::Mat pinned = host_mat(gpu, input.size(), input.type());
        download(second, pinned);
        return pinned.clone();
    };
    check_all_faults(run_round_trip, make_padded_image(), make_padded_image());
}

BOOST_AUTO_TEST_CASE(plan_run_on_mats_handles_faults) {
    const auto negate = [](const device& gpu, const cv::Mat& input) {
        cv::Mat result;
        make_negation_plan(gpu, input).run(input, result);
        return result;
    };
    check_all_faults(negate, make_padded_image(), ~make_padded_image());
}

BOOST_AUTO_TEST_CASE(plan_run_in_bands_handles_faults) {
    const auto negate_twice = [](const device& gpu, const cv::Mat& input) {
        const plan negation = make_negation_plan(gpu, input);
        cv::Mat negated;
        cv::Mat result;
        negation.run(input, negated);
        negation.run(negated, result);  // Only a second run has bands.
        return result;
    };
    const cv::Mat input = make_noise({1000, 690}, CV_8UC3);
    check_all_faults(negate_twice, input, input);
}

BOOST_AUTO_TEST_CASE(timed_launch_handles_faults) {
    const device gpu;
    const cv::Mat input{40, 33, CV_8UC1, cv::Scalar{90}};
    const frame source = upload(gpu, input);
    int success_count = 0;
    for (bool is_fault_reached = true; is_fault_reached; ++success_count) {
        const plan blur{gpu, {box(3)}, format::mono8, input.size()};
        const frame target = blur.run(source);
        for (int run = 1; run < 32; ++run) {  // The launch after these is timed.
            blur.run(source, target);
        }
        start_fault_injection(fault_kind::out_of_resources, success_count);
        bool has_thrown = false;
        try {
            blur.run(source, target);
        } catch (const device_error&) {
            has_thrown = true;
        }
        is_fault_reached = !stop_fault_injection().empty();
        BOOST_TEST(has_thrown == is_fault_reached);
        upload(cv::Mat{cv::Mat::zeros(input.size(), input.type())}, target);
        blur.run(source, target);
        BOOST_TEST(check_bytes_equal(download(target), input));
    }
    BOOST_TEST(success_count > 7);  // Three arguments, a launch, two barriers and their flushes.
}

BOOST_AUTO_TEST_CASE(histogram_discards_counts_of_failed_run) {
    const auto count_pixels = [](const device& gpu, const cv::Mat& input) {
        const plan histogram_plan{gpu, {histogram({1})}, format::mono8, input.size()};
        const frame source = upload(gpu, input);
        try {
            static_cast<void>(histogram_plan.run(source));
        } catch (const device_error&) {
            BOOST_TEST_MESSAGE("The first run failed; running the same plan again.");
        }
        return cv::Mat{cv::Mat1d(
            1, 1, static_cast<double>(read_histogram(histogram_plan.run(source)).at(0).at(0)))};
    };
    check_all_faults(count_pixels, make_noise({33, 5}, CV_8UC1), cv::Mat1d(1, 1, 33 * 5));
}

BOOST_AUTO_TEST_CASE(depth_to_points_handles_faults) {
    const auto compute_distances = [](const device& gpu, const cv::Mat& depth) {
        const depth_camera sensor{device_camera{gpu, camera{depth.size(), {40, 40, 5, 2}}}};
        const point_list points{gpu, format::xyz32f, depth.size()};
        sensor.to_points(upload(gpu, depth), points);
        return download(points).reshape(1, 55).col(2).clone();
    };
    check_all_faults(compute_distances, cv::Mat1w(5, 11, 2000), cv::Mat1f(55, 1, 2));
}

BOOST_AUTO_TEST_CASE(stream_handles_faults) {
    const auto negate_twice = [](const device& gpu, const cv::Mat& input) {
        stream negation_stream{make_negation_plan(gpu, input)};
        negation_stream.push(~input);
        negation_stream.push(input);
        const cv::Mat first = negation_stream.pop().value().image;
        BOOST_TEST(check_bytes_equal(first, input));
        return negation_stream.pop().value().image.clone();
    };
    check_all_faults(negate_twice, make_padded_image(), ~make_padded_image());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
