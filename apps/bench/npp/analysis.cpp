#include <algorithm>
#include <numeric>

#include "bench/npp/invocation.hpp"

namespace ferry::apps::bench {
namespace {

/// Calls `reduce(result, buffer)` with a `Result` and a work buffer of `buffer_size` bytes, both on
/// the GPU. Then downloads the result and waits for it.
template <class Result>
const Result& run_reduction(const npp_invocation& call, std::size_t buffer_size,
                            const auto& reduce) {
    Result* gpu_data = call.get_scratch_buffer(0, sizeof(Result));
    check_status(reduce(*gpu_data, call.get_scratch_buffer(1, buffer_size)));
    cv::Mat& pinned = call.io.scratch[2];
    if (pinned.empty()) {
        pinned = allocate_pinned_image({sizeof(Result), 1}, CV_8U);
    }
    call.enqueue_copy(pinned.data, gpu_data, sizeof(Result));
    check_status(cudaStreamSynchronize(call.stream.hStream));
    return *pinned.ptr<Result>();
}

std::size_t get_buffer_size(auto query, const npp_invocation& call) {
    std::size_t bytes = 0;
    check_status(query(call.input.size, &bytes, call.stream));
    return bytes;
}

NppStatus store_scalars(const npp_invocation& call, const auto& scalars) {
    call.io.scalars.assign(scalars.begin(), scalars.end());
    return NPP_SUCCESS;
}

std::array<double, 3> compute_sums(const npp_invocation& call) {
    return run_reduction<std::array<double, 3>>(
        call, get_buffer_size(nppiSumGetBufferHostSize_8u_C3R_Ctx, call),
        [&](auto& sums, auto buffer) {
            return nppiSum_8u_C3R_Ctx(call.input.data, call.input.step, call.input.size, buffer,
                                      sums.data(), call.stream);
        });
}

NppStatus compute_color_mean_deviation(const npp_invocation& call) {
    const auto reduce = [&](auto& results, auto buffer) {
        for (int channel = 0; channel < 3; ++channel) {
            check_status(nppiMean_StdDev_8u_C3CR_Ctx(
                call.input.data, call.input.step, call.input.size, channel + 1, buffer,
                &results[2 * channel], &results[2 * channel + 1], call.stream));
        }
        return NPP_SUCCESS;
    };
    return store_scalars(
        call,
        run_reduction<std::array<double, 6>>(
            call, get_buffer_size(nppiMeanStdDevGetBufferHostSize_8u_C3CR_Ctx, call), reduce));
}

NppStatus compute_mean_deviation(const npp_invocation& call) {
    if (call.input.type == CV_8UC3) {
        return compute_color_mean_deviation(call);
    }
    const auto reduce_with = [&](auto query, auto function, auto... mask) {
        return store_scalars(
            call, run_reduction<std::array<double, 2>>(
                      call, get_buffer_size(query, call), [&](auto& result, auto buffer) {
                          return function(call.input.data, call.input.step, mask...,
                                          call.input.size, buffer, result.data(), &result[1],
                                          call.stream);
                      }));
    };
    if (!call.io.tables[0].empty()) {
        return reduce_with(nppiMeanStdDevGetBufferHostSize_8u_C1MR_Ctx, nppiMean_StdDev_8u_C1MR_Ctx,
                           call.get_table(0).data, call.get_table(0).step);
    }
    return call.input.type == CV_8U
               ? reduce_with(nppiMeanStdDevGetBufferHostSize_8u_C1R_Ctx, nppiMean_StdDev_8u_C1R_Ctx)
               : reduce_with(nppiMeanStdDevGetBufferHostSize_32f_C1R_Ctx,
                             nppiMean_StdDev_32f_C1R_Ctx);
}

NppStatus find_min_max(const npp_invocation& call) {
    struct min_max {
        NppiPoint argmin;
        NppiPoint argmax;
        Npp8u minimum;
        Npp8u maximum;
    };
    const auto& [argmin, argmax, minimum, maximum] = run_reduction<min_max>(
        call, get_buffer_size(nppiMinMaxIndxGetBufferHostSize_8u_C1R_Ctx, call),
        [&](auto& target, auto buffer) {
            return nppiMinMaxIndx_8u_C1R_Ctx(call.input.data, call.input.step, call.input.size,
                                             &target.minimum, &target.maximum, &target.argmin,
                                             &target.argmax, buffer, call.stream);
        });
    return store_scalars(
        call, std::array<int, 6>{minimum, maximum, argmin.x, argmin.y, argmax.x, argmax.y});
}

constexpr int bin_count = 256;

const std::array<int, bin_count>& compute_gray_histogram(const npp_invocation& call) {
    std::size_t bytes = 0;
    check_status(nppiHistogramEvenGetBufferSize_8u_C1R_Ctx(call.input.size, bin_count + 1, &bytes,
                                                           call.stream));
    return run_reduction<std::array<int, bin_count>>(call, bytes, [&](auto& counts, auto buffer) {
        return nppiHistogramEven_8u_C1R_Ctx(call.input.data, call.input.step, call.input.size,
                                            counts.data(), bin_count + 1, 0, bin_count, buffer,
                                            call.stream);
    });
}

/// NPP has no histogram equalization, so the host computes the lookup table.
NppStatus equalize_histogram(const npp_invocation& call) {
    std::array<int, bin_count> cumulative = compute_gray_histogram(call);
    const int first_count = *std::ranges::find_if(cumulative, [](int count) { return count > 0; });
    std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
    std::array<Npp8u, bin_count> table{};
    std::ranges::transform(cumulative, table.begin(), [&](int sum) {
        return cv::saturate_cast<Npp8u>(255.0 * (sum - first_count) /
                                        std::max(cumulative.back() - first_count, 1));
    });
    Npp8u* gpu_data = call.get_scratch_buffer(3, bin_count);
    call.enqueue_copy(gpu_data, table.data(), bin_count);
    return call.apply(nppiLUTPalette_8u_C1R_Ctx, gpu_data, 8);
}

NppStatus compute_histogram(const npp_invocation& call) {
    if (call.input.type == CV_8U) {
        return store_scalars(call, compute_gray_histogram(call));
    }
    std::size_t bytes = 0;
    std::array edge_counts{bin_count + 1, bin_count + 1, bin_count + 1};
    std::array lower_bounds{0, 0, 0};
    std::array upper_bounds{bin_count, bin_count, bin_count};
    check_status(nppiHistogramEvenGetBufferSize_8u_C3R_Ctx(call.input.size, edge_counts.data(),
                                                           &bytes, call.stream));
    const auto reduce = [&](auto& counts, auto buffer) {
        std::array histograms{counts.data(), &counts[bin_count], &counts[2 * bin_count]};
        return nppiHistogramEven_8u_C3R_Ctx(
            call.input.data, call.input.step, call.input.size, histograms.data(),
            edge_counts.data(), lower_bounds.data(), upper_bounds.data(), buffer, call.stream);
    };
    return store_scalars(call, run_reduction<std::array<int, 3 * bin_count>>(call, bytes, reduce));
}

NppStatus apply_gray_world(const npp_invocation& call) {
    const std::array sums = compute_sums(call);
    cv::Matx34f gains;
    for (int channel = 0; channel < 3; ++channel) {
        gains(channel, channel) =
            static_cast<float>((sums[0] + sums[1] + sums[2]) / 3 / sums.at(channel));
    }
    return call.apply(nppiColorTwist32f_8u_C3R_Ctx, cast_to_rows<4>(gains.val));
}

}  // namespace

npp_operations make_npp_analysis() {
    return {
        {"sum", [](auto& call) { return store_scalars(call, compute_sums(call)); }},
        {"mean-deviation", compute_mean_deviation},
        {"min-max", find_min_max},
        {"histogram", compute_histogram},
        {"equalize", equalize_histogram},
        {"gray-world", apply_gray_world},
        {"blend",
         [](auto& call) {
             const npp_image second = call.io.inputs[1];
             return nppiAlphaCompC_8u_C3R_Ctx(call.input.data, call.input.step, call.get_integer(0),
                                              second.data, second.step, call.get_integer(1),
                                              call.output.data, call.output.step, call.input.size,
                                              NPPI_OP_ALPHA_PLUS, call.stream);
         }},
        {"difference",
         [](auto& call) {
             const npp_image second = call.io.inputs[1];
             return nppiAbsDiff_8u_C3R_Ctx(call.input.data, call.input.step, second.data,
                                           second.step, call.output.data, call.output.step,
                                           call.input.size, call.stream);
         }},
    };
}

}  // namespace ferry::apps::bench
