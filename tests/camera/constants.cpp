#include <numeric>
#include <optional>
#include <thread>

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/functional/math.hpp>

#include <ferry/constants.hpp>
#include <ferry/iterators.hpp>
#include <ferry/submit.hpp>
#include <ferry/transfer.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

/// Returns a matrix with the elements `first`, `first` + 1, ... in row-major order.
template <class Matrix = cv::Matx44f>
Matrix make_iota_matrix(double first) {
    Matrix matrix;
    std::iota(std::begin(matrix.val), std::end(matrix.val), first);
    return matrix;
}

/// The `int` parameter comes first so that the matrix argument after it is misaligned.
constexpr std::string_view matrix_kernels = R"(
    #define TIMES_UNIT_X(m) (float4)(m.s0, m.s4, m.s8, m.sc)
    kernel void read_by_value(int scale, float16 m, global float4* output) { *output = scale * TIMES_UNIT_X(m); }
    kernel void read_by_pointer(int scale, constant float16* m, global float4* output) { *output = scale * TIMES_UNIT_X((*m)); }
    kernel void record(constant float* m, global float* output, int row) {
        output[row * get_global_size(0) + get_global_id(0)] = m[get_global_id(0)];
    })";

/// Returns `count` rows, of which row i holds the elements of make_iota_matrix(i).
cv::Mat1f make_iota_rows(int count) {
    cv::Mat1f rows(count, 16);
    for (int row = 0; row < count; ++row) {
        std::ranges::copy(make_iota_matrix(row).val, rows[row]);
    }
    return rows;
}

struct recorder_fixture : device_fixture {
    kernel recorder{gpu, matrix_kernels, "record"};

    /// Updates a constant `count` times, launches `recorder` after each update, and returns the
    /// values that the launches read.
    [[nodiscard]] frame record_updates(int count) const {
        constants constant_values{gpu, make_iota_matrix(-1)};
        frame recorded{gpu, format::mono32f, {16, count}};
        for (int row = 0; row < count; ++row) {
            constant_values.update(make_iota_matrix(row));
            recorder({{16, 1}}, constant_values, argument::pointer_to(updates(recorded)), row);
        }
        return recorded;
    }

    template <class Iterator>
    [[nodiscard]] std::vector<float> copy_to_host(const Iterator& first,
                                                  const Iterator& last) const {
        std::vector<float> values(last - first);
        compute::copy(first, last, values.begin(), gpu.queue());
        return values;
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(constant_memory, recorder_fixture)

BOOST_AUTO_TEST_CASE(matrices_are_row_major_as_arguments_and_in_constant_memory) {
    const auto read_first_column = [&](const char* name, const auto& matrix) {
        const frame output{gpu, format::mono32f, {4, 1}};
        kernel{gpu, matrix_kernels, name}({{1, 1}}, 1, matrix,
                                          argument::pointer_to(writes(output)));
        return download(output);
    };
    const cv::Mat expected{cv::Matx14f{1, 5, 9, 13}};
    BOOST_TEST(check_bytes_equal(
        read_first_column("read_by_value", as_float16(make_iota_matrix(1))), expected));
    BOOST_TEST(check_bytes_equal(
        read_first_column("read_by_pointer", constants{gpu, make_iota_matrix(1)}), expected));
}

BOOST_AUTO_TEST_CASE(double_matrices_keep_precision_or_throw_without_fp64) {
    const auto matrix = make_iota_matrix<cv::Matx44d>(1 + 1e-12);
    if (!gpu.info().id.supports_extension("cl_khr_fp64")) {
        FERRY_CHECK_ERROR("double", as_double16(gpu, matrix));
        return;
    }
    const kernel copy_matrices{gpu, R"(
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        kernel void copy_matrices(int first, double16 value, constant double16* constant_values, global double16* output) {
            output[first] = value;
            output[first + 1] = *constant_values;
        })",
                               "copy_matrices"};
    const frame output = make_raw_frame(gpu, cv::Mat::zeros(8, 4, CV_64F));
    copy_matrices({{1, 1}}, 0, as_double16(gpu, matrix), constants{gpu, matrix},
                  argument::pointer_to(writes(output)));
    BOOST_TEST(check_bytes_equal(download(output), cv::repeat(cv::Mat{matrix}, 2, 1)));
}

BOOST_AUTO_TEST_CASE(iterators_remain_valid_after_move_and_update) {
    std::optional original{constants{gpu, make_iota_matrix<cv::Matx22f>(0)}};
    const auto first = original->begin();
    constants moved_constants = std::move(*original);
    original.reset();
    moved_constants.update({-1, 2, -3, 4});
    static_assert(std::is_same_v<decltype(moved_constants.begin()),
                                 compute::constant_buffer_iterator<float>>);
    BOOST_TEST((first == constants{moved_constants}.begin()));
    BOOST_TEST(copy_to_host(first, moved_constants.end()) == (std::vector<float>{-1, 2, -3, 4}));

    const compute::buffer output{gpu.context(), 3 * sizeof(float)};
    const auto result = compute::make_buffer_iterator<float>(output);
    compute::transform(first + 1, moved_constants.end(), result, compute::fabs<float>{},
                       gpu.queue());
    BOOST_TEST(copy_to_host(result, result + 3) == (std::vector<float>{2, 3, 4}));
}

BOOST_AUTO_TEST_CASE(array_is_packed_and_supports_partial_updates) {
    const std::vector<cv::Vec3f> values{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    constants<cv::Vec3f> constant_values{gpu, values};
    constants shallow_copy = constant_values;
    shallow_copy.update(cv::Vec3f{0, -1, -2}, 1);
    constant_values.update(std::span{values}.first(1), 2);
    BOOST_TEST(constant_values.size() == 3U);
    BOOST_TEST(constant_values.at(1) == cv::Vec3f(0, -1, -2));
    FERRY_CHECK_ERROR("3", constant_values.at(3));
    FERRY_CHECK_ERROR("3", constant_values.update(values, 1));
    FERRY_CHECK_ERROR("3",
                      constant_values.update(values[0], std::numeric_limits<std::size_t>::max()));
    BOOST_TEST(copy_to_host(constant_values.begin(), constant_values.end()) ==
               (std::vector<float>{1, 2, 3, 0, -1, -2, 1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(enqueued_kernels_keep_values_after_constants_are_destroyed) {
    const int count = select_for_simulator(5000, 300);
    BOOST_TEST(check_bytes_equal(download(record_updates(count)), make_iota_rows(count)));
}

BOOST_AUTO_TEST_CASE(updates_do_not_block_on_stalled_queue, *skip_on_simulator()) {
    constants constant_values{gpu, make_iota_matrix(-1)};
    const frame recorded{gpu, format::mono32f, {16, 2000}};
    blocking_user_event stall{gpu};
    gpu.queue().enqueue_barrier(compute::wait_list{stall.events().front()});
    for (int row = 0; row < recorded.size().height; ++row) {
        constant_values.update(make_iota_matrix(row));
        // A driver may block once too many launches are pending, so only some rows are recorded.
        if (row % 20 == 0) {
            recorder({{16, 1}}, constant_values, argument::pointer_to(updates(recorded)), row);
        }
    }
    stall.complete();
    const cv::Mat rows = download(recorded);
    for (int row = 0; row < rows.rows; row += 20) {
        BOOST_TEST(check_bytes_equal(rows.row(row),
                                     cv::Mat{make_iota_matrix<cv::Matx<float, 1, 16>>(row)}));
    }
}

BOOST_AUTO_TEST_CASE(second_queue_reads_each_update_in_order) {
    const int count = select_for_simulator(2000, 20);
    compute::command_queue second_queue = create_queue();
    constants constant_values{gpu, make_iota_matrix(-1)};
    const frame recorded{gpu, format::mono32f, {16, count}};
    for (int row = 0; row < count; ++row) {
        constant_values.update(make_iota_matrix(row));
        submit(second_queue, {reads(constant_values), updates(recorded)}, [&] {
            second_queue.enqueue_copy_buffer(constant_values.buffer(), recorded.buffer(), 0,
                                             row * recorded.pitch(), recorded.pitch());
        });
    }
    BOOST_TEST(check_bytes_equal(download(recorded), make_iota_rows(count)));
}

BOOST_AUTO_TEST_CASE(update_waits_for_pending_reader, *skip_on_simulator()) {
    compute::command_queue second_queue = create_queue();
    constants constant_values{gpu, make_iota_matrix(0)};
    const frame recorded{gpu, format::mono32f, {16, 1}};
    blocking_user_event stall{gpu};
    submit(second_queue, {reads(constant_values), writes(recorded)}, [&] {
        second_queue.enqueue_barrier(compute::wait_list{stall.events().front()});
        compute::copy(constant_values.begin(), constant_values.end(),
                      compute::make_buffer_iterator<float>(recorded.buffer()), second_queue);
    });
    constant_values.update(make_iota_matrix(100));
    gpu.queue().flush();
    // The delay gives an update that does not wait for the reader time to run first.
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    stall.complete();
    BOOST_TEST(check_bytes_equal(download(recorded), make_iota_rows(1)));
    BOOST_TEST(copy_to_host(constant_values.begin(), constant_values.end()).front() == 100);
}

BOOST_AUTO_TEST_CASE(size_is_limited_by_device_constant_memory) {
    const auto limit = gpu.info().id.get_info<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    std::vector<cv::Matx44f> values(limit / sizeof(cv::Matx44f), make_iota_matrix(1));
    const constants<cv::Matx44f> full{gpu, values};
    BOOST_TEST(copy_to_host(full.end() - 2, full.end()) == (std::vector<float>{15, 16}));
    values.emplace_back();
    FERRY_CHECK_ERROR("constant memory", constants<cv::Matx44f>(gpu, values));
    FERRY_CHECK_ERROR("at least one", constants<cv::Matx44f>(gpu, std::span{values}.first(0)));
}

BOOST_AUTO_TEST_CASE(constants_of_another_device_are_rejected) {
    const frame output{gpu, format::mono32f, {16, 1}};
    const constants other_device_constants{device{}, make_iota_matrix(0)};
    FERRY_CHECK_ERROR("another device", recorder({{16, 1}}, other_device_constants,
                                                 argument::pointer_to(writes(output)), 0));
}

BOOST_AUTO_TEST_CASE(mismatched_kernel_parameter_type_is_rejected) {
    const auto launch = [&](const std::string& parameter, const auto& constant_values) {
        kernel{gpu, "kernel void no_op(" + parameter + " values) {}", "no_op"}({{1, 1}},
                                                                               constant_values);
    };
    const constants floats{gpu, cv::Matx44f::eye()};
    BOOST_CHECK_NO_THROW(launch("constant float4*", floats));
    FERRY_CHECK_ERROR("constant float*", launch("global float*", floats));
    FERRY_CHECK_ERROR("constant float*", launch("constant float3*", floats));
    FERRY_CHECK_ERROR("constant double*", launch("constant float*", constants{gpu, cv::Matx44d{}}));
}

BOOST_AUTO_TEST_SUITE_END()
