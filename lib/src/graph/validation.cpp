#include "graph/validation.hpp"

#include <algorithm>

#include "graph/identifiers.hpp"
#include "memory/storage.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

void require_max_side(cv::Size size, int limit) {
    if (size.width > limit || size.height > limit) {
        fail("{}x{} has a side of more than {} pixels", size.width, size.height, limit);
    }
}

void require_valid_output(const stage& description, const image_spec& input) {
    const format& pixels = description.output.format;
    const cv::Size size = description.output.size;
    if (description.type == stage::kind::reduction ||
        description.type == stage::kind::custom_kernel) {
        pixels.require_size(size);
        return;
    }
    const bool is_quantized = pixels.depth == CV_8S && description.type == stage::kind::point;
    require_supported_image(is_quantized ? format{pixels.order, CV_32F} : pixels, size);
    if (description.type != stage::kind::warp && size != input.size) {
        fail("only a warp can change an image's size");
    }
    if (pixels.is_raw() || (pixels.is_yuv() && pixels.get_plane_count() == 1)) {
        fail("a pipeline cannot write {}", pixels.name());
    }
}

}  // namespace

void require_valid_parameter(const parameter& argument) {
    constexpr std::size_t max_value_count = 4096;
    if (argument.name.empty() || argument.name.front() <= '9' ||
        !std::ranges::all_of(argument.name, is_word_character)) {
        fail("the parameter name '{}' is not an identifier", argument.name);
    }
    if (argument.values.empty() || argument.values.size() > max_value_count) {
        fail("the parameter '{}' has {} values, not 1 to {}", argument.name, argument.values.size(),
             max_value_count);
    }
}

void require_supported_image(const format& pixels, cv::Size size) {
    if (pixels.depth != CV_8U && pixels.depth != CV_16U && pixels.depth != CV_16F &&
        pixels.depth != CV_32F) {
        fail("pipelines work on 8 and 16 unsigned bits, halves and floats, not on {}",
             pixels.name());
    }
    const bool has_points =
        pixels.depth == CV_32F && (pixels.order == layout::pair || pixels.order == layout::xyz ||
                                   pixels.order == layout::xyzrgb);
    require_max_side(size, has_points ? max_point_list_length : max_side);
    pixels.require_size(size);
}

void require_valid_stage(const stage& description, const image_spec& input) {
    if (input.format.depth == CV_8S && !(description.is_conversion && description.code.empty())) {
        fail("only planar() can follow quantize()");
    }
    require_valid_output(description, input);
    if (description.type != stage::kind::custom_kernel &&
        (description.type != stage::kind::point || description.reads_position)) {
        require_max_side(input.size, max_side);
        require_max_side(description.output.size, max_side);
    }
    if (description.window) {
        require_inside(*description.window, input.size);
    }
    std::ranges::for_each(description.parameters, require_valid_parameter);
    const cv::Mat& table = description.table;
    if (description.fill.size() != 4 ||
        (!table.empty() && (table.depth() != CV_32F || !table.isContinuous()))) {
        fail("a stage's fill must be four floats, and its table continuous floats");
    }
    if (const auto& reach = description.reach; reach && std::min(reach->width, reach->height) < 0) {
        fail("a stencil's reach is {}x{}, expected no negative side", reach->width, reach->height);
    }
    if (const frame& mask = description.reduction.mask;
        !mask.empty() && (mask.format() != format::mono8 || mask.size() != input.size)) {
        fail("its mask must be mono8 and of that size, not {}", describe_frame(mask));
    }
}

}  // namespace ferry::detail
