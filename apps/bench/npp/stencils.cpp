#include "bench/npp/invocation.hpp"

namespace ferry::apps::bench {
namespace {

/// Calls an NPP filter with a replicated border, the only border type that all filters support.
NppStatus apply_filter(auto function, const npp_invocation& call, const npp_image& source,
                       const npp_image& target, auto... arguments) {
    return function(source.data, source.step, source.size, NppiPoint{}, target.data, target.step,
                    target.size, arguments..., NPP_BORDER_REPLICATE, call.stream);
}

/// Calls an NPP filter with a square window, whose width is the first argument.
NppStatus apply_square_filter(auto function, const npp_invocation& call, auto... weights) {
    const int width = call.get_integer(0);
    return apply_filter(function, call, call.input, call.output, weights..., NppiSize{width, width},
                        NppiPoint{width / 2, width / 2});
}

NppStatus apply_separable_filter(const npp_invocation& call) {
    const npp_image weights = call.get_table(0);
    const int width = weights.size.width;
    const npp_image intermediate = call.get_scratch(0, call.input.size, call.input.type);
    check_status(apply_filter(nppiFilterRowBorder32f_8u_C3R_Ctx, call, call.input, intermediate,
                              weights.data, width, width / 2));
    return apply_filter(nppiFilterColumnBorder32f_8u_C3R_Ctx, call, intermediate, call.output,
                        weights.data, width, width / 2);
}

NppStatus compute_sobel_magnitude(const npp_invocation& call) {
    const npp_image magnitude = call.get_scratch(0, call.input.size, CV_16S);
    check_status(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
        call.input.data, call.input.step, call.input.size, {}, nullptr, 0, nullptr, 0,
        magnitude.data, magnitude.step, nullptr, 0, call.input.size, NPP_MASK_SIZE_3_X_3,
        nppiNormL2, NPP_BORDER_REPLICATE, call.stream));
    return nppiConvert_16s8u_C1R_Ctx(magnitude.data, magnitude.step, call.output.data,
                                     call.output.step, call.input.size, call.stream);
}

NppStatus apply_median_filter(const npp_invocation& call) {
    const int width = call.get_integer(0);
    Npp32u bytes = 0;
    check_status(nppiFilterMedianBorderGetBufferSize_8u_C3R_Ctx(
        call.input.size, {width, width}, &bytes, NPP_BORDER_REPLICATE, call.stream));
    return apply_filter(nppiFilterMedianBorder_8u_C3R_Ctx, call, call.input, call.output,
                        NppiSize{width, width}, NppiPoint{width / 2, width / 2},
                        call.get_scratch_buffer(0, bytes));
}

}  // namespace

npp_operations make_npp_stencils() {
    return {
        {"gaussian",
         [](auto& call) {
             return NPP_DISPATCH(call.input.type, nppiFilterGaussAdvancedBorder, call.input.data,
                                 call.input.step, call.input.size, {}, call.output.data,
                                 call.output.step, call.output.size, call.get_table(0).size.width,
                                 call.get_table(0).data, NPP_BORDER_REPLICATE, call.stream);
         }},
        {"gaussian-5",
         [](auto& call) {
             return NPP_DISPATCH(call.input.type, nppiFilterGaussBorder, call.input.data,
                                 call.input.step, call.input.size, {}, call.output.data,
                                 call.output.step, call.output.size, NPP_MASK_SIZE_5_X_5,
                                 NPP_BORDER_REPLICATE, call.stream);
         }},
        {"separable", apply_separable_filter},
        {"box",
         [](auto& call) { return apply_square_filter(nppiFilterBoxBorder_8u_C3R_Ctx, call); }},
        {"sobel", compute_sobel_magnitude},
        {"sobel-x",
         [](auto& call) {
             return apply_filter(nppiFilterSobelVertBorder_32f_C1R_Ctx, call, call.input,
                                 call.output);
         }},
        {"convolve",
         [](auto& call) {
             return apply_square_filter(nppiFilterBorder32f_8u_C3R_Ctx, call,
                                        call.get_table(0).data);
         }},
        {"erode",
         [](auto& call) {
             return apply_filter(nppiErode3x3Border_8u_C1R_Ctx, call, call.input, call.output);
         }},
        {"erode-by-rank",
         [](auto& call) { return apply_square_filter(nppiFilterMinBorder_8u_C1R_Ctx, call); }},
        {"dilate",
         [](auto& call) {
             return apply_square_filter(nppiDilateBorder_8u_C3R_Ctx, call, call.get_table(0).data);
         }},
        {"dilate-by-rank",
         [](auto& call) { return apply_square_filter(nppiFilterMaxBorder_8u_C3R_Ctx, call); }},
        {"median", apply_median_filter},
    };
}

}  // namespace ferry::apps::bench
