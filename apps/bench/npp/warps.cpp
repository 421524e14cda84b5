#include "bench/npp/invocation.hpp"

namespace ferry::apps::bench {
namespace {

NppStatus resize_into(const npp_invocation& call, const npp_image& target, int method) {
    return NPP_DISPATCH(call.input.type, nppiResize, call.input.data, call.input.step,
                        call.input.size, call.input.bounds, target.data, target.step, target.size,
                        target.bounds, method, call.stream);
}

/// Each source has two maps. The results are stacked vertically in the target.
NppStatus remap_sources(const npp_invocation& call) {
    const int count = static_cast<int>(call.io.inputs.size());
    const int height = call.output.size.height / count;
    for (int index = 0; index < count; ++index) {
        const npp_image source = call.io.inputs[index];
        const npp_image map_x = call.get_table(2 * index);
        const npp_image map_y = call.get_table(2 * index + 1);
        check_status(NPP_DISPATCH(source.type, nppiRemap, source.data, source.size, source.step,
                                  source.bounds, map_x.data, map_x.step, map_y.data, map_y.step,
                                  any_pointer{call.io.output.ptr(index * height)}, call.output.step,
                                  map_x.size, NPPI_INTER_LINEAR, call.stream));
    }
    return NPP_SUCCESS;
}

NppStatus warp_affine(const npp_invocation& call, int method) {
    return nppiWarpAffine_8u_C3R_Ctx(call.input.data, call.input.size, call.input.step,
                                     call.input.bounds, call.output.data, call.output.step,
                                     call.output.bounds, cast_to_rows<3>(call.arguments.data()),
                                     method, call.stream);
}

/// Uploads the rectangles in every run, because a detector's change with each frame.
NppStatus resize_crops(const npp_invocation& call) {
    constexpr int max_count = 32;
    struct batch_descriptors {
        std::array<NppiImageDescriptor, max_count> sources;
        std::array<NppiImageDescriptor, max_count> targets;
        std::array<NppiResizeBatchROI_Advanced, max_count> areas;
    } descriptors{};
    const int count = static_cast<int>(call.arguments.size() / 4);
    const int height = call.output.size.height / count;
    for (int index = 0; index < count; ++index) {
        const npp_image source = call.io.inputs[0](call.get_rectangle(4 * index));
        const npp_image target = call.io.output.rowRange(index * height, (index + 1) * height);
        descriptors.sources.at(index) = {source.data.address, source.step, source.size};
        descriptors.targets.at(index) = {target.data.address, target.step, target.size};
        descriptors.areas.at(index) = {source.bounds, target.bounds};
    }
    batch_descriptors* gpu_data = call.get_scratch_buffer(0, sizeof descriptors);
    call.enqueue_copy(gpu_data, &descriptors, sizeof descriptors);
    return nppiResizeBatch_8u_C3R_Advanced_Ctx(
        call.output.size.width, height, gpu_data->sources.data(), gpu_data->targets.data(),
        gpu_data->areas.data(), count, NPPI_INTER_LINEAR, call.stream);
}

}  // namespace

npp_operations make_npp_warps() {
    return {
        {"remap", remap_sources},
        {"perspective",
         [](auto& call) {
             return nppiWarpPerspective_8u_C3R_Ctx(
                 call.input.data, call.input.size, call.input.step, call.input.bounds,
                 call.output.data, call.output.step, call.output.bounds,
                 cast_to_rows<3>(call.arguments.data()), NPPI_INTER_LINEAR, call.stream);
         }},
        {"affine", [](auto& call) { return warp_affine(call, NPPI_INTER_LINEAR); }},
        {"affine-nearest", [](auto& call) { return warp_affine(call, NPPI_INTER_NN); }},
        {"rotate-90",
         [](auto& call) {
             const npp_image transposed = call.get_scratch(0, call.output.size, call.output.type);
             check_status(nppiTranspose_8u_C3R_Ctx(call.input.data, call.input.step,
                                                   transposed.data, transposed.step,
                                                   call.input.size, call.stream));
             return nppiMirror_8u_C3R_Ctx(transposed.data, transposed.step, call.output.data,
                                          call.output.step, call.output.size, NPP_VERTICAL_AXIS,
                                          call.stream);
         }},
        {"flip",
         [](auto& call) {
             return call.apply(nppiMirror_8u_C3R_Ctx,
                               call.get_integer(0) == 1 ? NPP_VERTICAL_AXIS : NPP_HORIZONTAL_AXIS);
         }},
        {"crop",
         [](auto& call) {
             return nppiCopy_8u_C3R_Ctx(
                 call.io.inputs[0].ptr(call.get_integer(1), call.get_integer(0)), call.input.step,
                 call.output.data, call.output.step, call.output.size, call.stream);
         }},
        {"resize",
         [](auto& call) {
             constexpr std::array methods{NPPI_INTER_NN, NPPI_INTER_LINEAR, NPPI_INTER_CUBIC,
                                          NPPI_INTER_SUPER};
             return resize_into(call, call.output, methods.at(call.get_integer(0)));
         }},
        {"shrink-region",
         [](auto& call) {
             return resize_into(
                 {call.io, call.arguments, call.stream, call.io.inputs[0](call.get_rectangle(0))},
                 call.output, NPPI_INTER_SUPER);
         }},
        {"letterbox",
         [](auto& call) {
             return resize_into(call, call.io.output(call.get_rectangle(0)), NPPI_INTER_LINEAR);
         }},
        {"resize-frames",
         [](auto& call) {
             const int height = call.output.size.height / static_cast<int>(call.io.inputs.size());
             for (int top = 0; const cv::Mat& source : call.io.inputs) {
                 check_status(resize_into({call.io, call.arguments, call.stream, source},
                                          call.io.output.rowRange(top, top + height),
                                          NPPI_INTER_LINEAR));
                 top += height;
             }
             return NPP_SUCCESS;
         }},
        {"resize-crops", resize_crops},
    };
}

}  // namespace ferry::apps::bench
