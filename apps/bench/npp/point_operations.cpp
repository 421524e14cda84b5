#include "bench/npp/invocation.hpp"

namespace ferry::apps::bench {
namespace {

/// Returns the address of pixel (`x`, `y`) in each of the three planes of `image`.
template <class T>
std::array<T*, 3> get_planes(cv::Mat& image, int x = 0, int y = 0) {
    const int height = image.rows / 3;
    return {image.ptr<T>(y, x), image.ptr<T>(height + y, x), image.ptr<T>(2 * height + y, x)};
}

/// The arguments are a color matrix, and the x and y of the image within the tensor.
NppStatus write_tensor(const npp_invocation& call) {
    const npp_image floats = call.get_scratch(0, call.input.size, CV_32FC3);
    check_status(nppiConvert_8u32f_C3R_Ctx(call.input.data, call.input.step, floats.data,
                                           floats.step, call.input.size, call.stream));
    check_status(nppiColorTwist_32f_C3IR_Ctx(floats.data, floats.step, call.input.size,
                                             cast_to_rows<4>(call.get_color_matrix().val),
                                             call.stream));
    auto planes = get_planes<Npp32f>(call.io.output, call.get_integer(12), call.get_integer(13));
    return nppiCopy_32f_C3P3R_Ctx(floats.data, floats.step, planes.data(), call.output.step,
                                  call.input.size, call.stream);
}

}  // namespace

npp_operations make_npp_point_operations() {
    return {
        {"to-gray",
         [](auto& call) {
             return call.apply(nppiColorToGray_8u_C3C1R_Ctx,
                               std::array{0.114F, 0.587F, 0.299F}.data());
         }},
        {"to-rgb",
         [](auto& call) {
             return call.apply(nppiSwapChannels_8u_C3R_Ctx, std::array{2, 1, 0}.data());
         }},
        {"to-bgra",
         [](auto& call) {
             return call.apply(nppiSwapChannels_8u_C3C4R_Ctx, std::array{0, 1, 2, 3}.data(),
                               Npp8u{255});
         }},
        {"to-float", [](auto& call) { return call.apply(nppiScale_8u32f_C3R_Ctx, 0.0F, 1.0F); }},
        {"to-planar",
         [](auto& call) {
             return nppiCopy_8u_C3P3R_Ctx(call.input.data, call.input.step,
                                          get_planes<Npp8u>(call.io.output).data(),
                                          call.output.step, call.input.size, call.stream);
         }},
        {"to-nv12",
         [](auto& call) {
             std::array planes{call.io.output.ptr(), call.io.output.ptr(call.input.size.height)};
             std::array steps{call.output.step, call.output.step};
             return nppiRGBToNV12_8u_ColorTwist32f_C3P2R_Ctx(
                 call.input.data, call.input.step, planes.data(), steps.data(), call.input.size,
                 cast_to_rows<4>(call.get_color_matrix().val), call.stream);
         }},
        {"from-nv12",
         [](auto& call) {
             const std::array planes{call.io.inputs[0].ptr(),
                                     call.io.inputs[0].ptr(call.output.size.height)};
             return nppiNV12ToBGR_8u_P2C3R_Ctx(planes.data(), call.input.step, call.output.data,
                                               call.output.step, call.output.size, call.stream);
         }},
        {"from-yuyv", [](auto& call) { return call.apply(nppiYCbCr422ToBGR_8u_C2C3R_Ctx); }},
        {"from-bayer",
         [](auto& call) {
             const auto demosaic = [&](auto function) {
                 return function(call.input.data, call.input.step, call.input.size,
                                 call.input.bounds, call.output.data, call.output.step,
                                 NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, call.stream);
             };
             return call.input.type == CV_8UC1 ? demosaic(nppiCFAToRGB_8u_C1C3R_Ctx)
                                               : demosaic(nppiCFAToRGB_16u_C1C3R_Ctx);
         }},
        {"replace-outside",
         [](auto& call) {
             return call.apply(nppiThreshold_LTValGTVal_16u_C1R_Ctx, call.get_integer(0), 0,
                               call.get_integer(1), 0);
         }},
        {"multiply",
         [](auto& call) {
             return nppiMulC_32f_C1R_Ctx(call.input.data, call.input.step,
                                         static_cast<float>(call.arguments.at(0)), call.output.data,
                                         call.output.step, call.input.size, call.stream);
         }},
        {"multiply-image",
         [](auto& call) {
             const npp_image gains = call.get_table(0);
             return nppiMul_16u_C1RSfs_Ctx(call.input.data, call.input.step, gains.data, gains.step,
                                           call.output.data, call.output.step, call.input.size,
                                           call.get_integer(0), call.stream);
         }},
        {"color-twist",
         [](auto& call) {
             const cv::Matx34f matrix = call.get_color_matrix();
             if (call.input.type == CV_16UC3) {
                 return call.apply(nppiColorTwist32f_16u_C3R_Ctx, cast_to_rows<4>(matrix.val));
             }
             return call.input.type == CV_8UC3
                        ? call.apply(nppiColorTwist32f_8u_C3R_Ctx, cast_to_rows<4>(matrix.val))
                        : call.apply(nppiColorTwist_32f_C3R_Ctx, cast_to_rows<4>(matrix.val));
         }},
        {"to-tensor", write_tensor},
        {"lookup",
         [](auto& call) {
             const NppiSize flat_size{call.input.size.width * CV_MAT_CN(call.input.type),
                                      call.input.size.height};
             const auto look_up = [&](auto function, int bit_count) {
                 return function(call.input.data, call.input.step, call.output.data,
                                 call.output.step, flat_size, call.get_table(0).data, bit_count,
                                 call.stream);
             };
             return CV_MAT_DEPTH(call.input.type) == CV_8U
                        ? look_up(nppiLUTPalette_8u_C1R_Ctx, 8)
                        : look_up(nppiLUTPalette_16u8u_C1R_Ctx, 16);
         }},
        {"threshold",
         [](auto& call) {
             return nppiCompareC_8u_C1R_Ctx(call.input.data, call.input.step, call.get_integer(0),
                                            call.output.data, call.output.step, call.input.size,
                                            NPP_CMP_GREATER, call.stream);
         }},
    };
}

}  // namespace ferry::apps::bench
