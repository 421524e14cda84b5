#include "graph/chain_builder.hpp"

#include <algorithm>

#include "graph/identifiers.hpp"
#include "graph/raw_decoding.hpp"
#include "graph/validation.hpp"
#include "graph/warp_analysis.hpp"
#include "graph/yuv_encoding.hpp"
#include "memory/white_level.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

constexpr format disparity_format{layout::mono, CV_16S};
/// The step index of the nodes that decode a raw input. It differs from those of the caller's
/// steps.
constexpr std::size_t implicit_step = max_pipeline_steps;

node_operation make_operation(stage& description) {
    switch (description.type) {
    case stage::kind::point: return map_node{description.is_conversion};
    case stage::kind::warp:
        return resample_node{description.border, description.map, description.keeps_axes,
                             description.window.has_value()};
    case stage::kind::stencil: return stencil_node{description.border, description.reach};
    case stage::kind::merge:
        return merge_node{std::move(description.finish), description.skips_fill};
    case stage::kind::custom_kernel: {
        custom_kernel_node result{{}, description.scratch_bytes, description.updates_side_image};
        std::ranges::transform(description.launches, std::back_inserter(result.entry_points),
                               &stage::kernel_launch::entry_point);
        return result;
    }
    case stage::kind::reduction: break;
    }
    const auto& [mask, common_bytes, group_bytes, single_item_bytes, group_count, outputs_table] =
        description.reduction;
    return reduce_node{!mask.empty(),     common_bytes, group_bytes,
                       single_item_bytes, group_count,  outputs_table};
}

/// Moves the code and values of `description` into a node.
node make_node(stage& description, const image_spec& input, node_origin origin) {
    const bool is_warp = description.type == stage::kind::warp;
    if (description.type == stage::kind::merge) {
        description.reads_position = contains_identifier(description.code, "x") ||
                                     contains_identifier(description.code, "y");
    }
    const bool has_arithmetic_class =
        description.type == stage::kind::point || description.type == stage::kind::stencil;
    const std::vector<float>& fill = description.fill;
    return {
        {.operation = make_operation(description),
         .input_format = input.format,
         .output_format = description.output.format,
         .body = {.code = std::move(description.code),
                  .library = std::move(description.library),
                  .has_table = !description.table.empty(),
                  .is_per_input = description.input_count > 1},
         .traits = {has_arithmetic_class ? description.arithmetic : stage::arithmetic_class::any,
                    description.keeps_range || is_warp, description.ignores_channels,
                    description.reads_position, description.saturates}},
        {.input_size = input.size,
         .size = description.output.size,
         .parameters = std::move(description.parameters),
         .table = std::move(description.table),
         .fill = {fill[0], fill[1], fill[2], fill[3]},
         .window = description.window.value_or(cv::Rect{}),
         .to_input = std::move(description.to_input),
         .mask = std::move(description.reduction.mask),
         .launches = std::move(description.launches),
         .requested_method = description.interpolation,
         .requests_antialias = description.antialias},
        std::move(origin)};
}

/// Makes `next` read the first of `images`. Throws unless they have `formats`.
void bind_side_images(node& next, std::span<const format> formats,
                      std::span<const side_image> images) {
    if (!formats.empty() && !next.is<map_node>() && !next.is<custom_kernel_node>()) {
        fail("only a point stage can read side images");
    }
    if (formats.size() > images.size()) {
        fail("it reads {} side images, but graph::add_steps() has passed {}", formats.size(),
             images.size());
    }
    for (std::size_t index = 0; index < formats.size(); ++index) {
        const auto& [view, size] = images[index];
        if (view.pixels != formats[index] || view.pixels.is_yuv() || view.pixels.planar ||
            (next.is<map_node>() && size != next.size)) {
            fail("side image {} is {}x{} {}, expected interleaved {} of the input's size", index,
                 size.width, size.height, view.pixels.name(), formats[index].name());
        }
        next.side_images.push_back(view);
        next.traits = {.keeps_range = next.traits.keeps_range, .reads_position = true};
    }
}

/// Returns a bound on the relative error that the sampling of `next` adds to a value.
double get_sampling_error(const node& next) {
    const auto* warp = next.get_if<resample_node>();
    if (warp == nullptr || warp->map == stage::shape::integer_aligned ||
        next.requested_method == interpolation::nearest) {
        return 0;
    }
    double rounding_count = next.requested_method > interpolation::linear ? 32 : 8;
    if (next.requested_method >= interpolation::area || next.requests_antialias) {
        const cv::Size2d box = get_central_footprint(next);
        const int taps_per_pixel = next.requested_method == interpolation::area ? 1 : 6;
        rounding_count += taps_per_pixel * std::fmax(box.width + box.height, 0);
    }
    return rounding_count * 0x1p-24;
}

/// Gives the output of `description` the units of `input` that still hold for it.
void propagate_units(const image_spec& input, stage& description) {
    image_spec& output = description.output;
    if (output.format != format::depth16) {
        output.units_per_metre.reset();
    } else if (!output.units_per_metre) {
        output.units_per_metre = input.units_per_metre;
    }
    if (description.type != stage::kind::point || input.units_per_pixel == 1) {
        output.units_per_pixel = input.units_per_pixel;
    } else if (!description.is_conversion || output.format.depth != CV_32F) {
        output.units_per_pixel.reset();
    }
}

/// Keeps `next` from interpolating distances, and from giving a missing reading a value.
void adapt_to_depth(node& next) {
    if (next.is<stencil_node>()) {
        fail("a depth image's distances cannot be mixed across pixels");
    }
    next.requested_method = interpolation::nearest;
    next.fill = {0, 0, 0, 0};
    if (next.is<map_node>() && next.output_format.order == layout::depth) {
        next.traits.arithmetic = stage::arithmetic_class::any;
        next.body.prologue = "const real ferry_reading = c[0];";
        next.body.epilogue =
            std::format("c[0] = ferry_reading > 0.0f ? (c[0] < {} ? c[0] : 0.0f) : ferry_reading;",
                        next.output_format.depth == CV_16U ? "65535.5f" : "INFINITY");
    }
}

/// Keeps `next` from doing arithmetic on a point's color, which is four bytes in one float.
void adapt_to_colored_points(node& next) {
    if (next.is<stencil_node>()) {
        fail("colored points cannot be mixed across pixels");
    }
    next.requested_method = interpolation::nearest;
    next.fill = {NAN, NAN, NAN, 0};
    if (next.is<map_node>() && next.output_format.order == layout::xyzrgb) {
        next.body.prologue = "const real ferry_color = c[3];";
        next.body.epilogue = "c[3] = ferry_color;";
    }
}

}  // namespace

format get_working_format(const format& stored) {
    if (stored == disparity_format) {
        return format::mono32f;
    }
    if (stored.is_raw()) {
        return {layout::mono, get_unpacked_format(stored).depth};
    }
    return stored.is_yuv() ? get_decoded_format(stored) : stored;
}

chain_builder::chain_builder(const image_spec& input, cv::Rect window) : current_{input} {
    const bool has_disparities = input.format == disparity_format;
    require_supported_image(has_disparities ? format::mono32f : input.format, input.size);
    current_.size = window.size();
    if (current_.camera && window.size() != input.size) {
        current_.camera = current_.camera->cropped(window);
    }
    current_.format = get_working_format(input.format);
    current_.rounding_error = 0;
    if (has_disparities && input.units_per_pixel == 1) {
        current_.units_per_pixel = 16;
    }
    current_.uncropped_area = {};
    if (input.format.is_raw()) {
        raw_format_ = get_unpacked_format(input.format, window.tl());
        uncropped_area_ = {-window.tl(), input.size};
    }
}

image_spec chain_builder::get_step_input() const {
    image_spec input = current_;
    input.format = raw_format_.value_or(current_.format);
    input.uncropped_area = raw_format_ ? uncropped_area_ : cv::Rect{};
    return input;
}

void chain_builder::finish_decoding() {
    if (raw_format_ && raw_format_->is_bayer()) {
        add_stage(make_bilinear_demosaic_stage(get_step_input()), {"demosaic", {implicit_step}});
    }
    scale_raw_codes();
}

void chain_builder::scale_raw_codes() {
    if (const auto raw = std::exchange(raw_format_, std::nullopt); raw && raw->bits != 0) {
        const bool is_in_range = !nodes_.empty() && nodes_.back().traits.saturates;
        add_stage(make_code_scaling_stage(current_, get_white_level(*raw), is_in_range),
                  {"", {implicit_step, 1}});
    }
}

void chain_builder::add_step(const step& next, std::size_t step_index,
                             std::span<const side_image> side_images) {
    if (!next.takes_raw_input) {
        finish_decoding();
    }
    const image_spec input = get_step_input();
    try {
        if (current_.format.is_yuv()) {
            fail("converting to {} must be the last step", current_.format.name());
        }
        if (reduction_name_) {
            fail("'{}' must be the last step", *reduction_name_);
        }
        if (!next.fit) {
            fail("the step is empty");
        }
        bool is_raw = true;
        for (int stage_index = 0; stage& description : next.fit(input)) {
            is_raw = description.output.format == raw_format_;
            if (is_raw) {
                description.output.format = get_working_format(description.output.format);
            }
            add_stage(std::move(description),
                      {next.name, {step_index, stage_index++}, current_.frame}, side_images);
        }
        if (!is_raw) {
            scale_raw_codes();
        }
        if (awaits_table_reader_) {
            fail("a reduction that outputs a table must be followed by a point stage");
        }
    } catch (const error& cause) {
        throw_input_error({next.name, {step_index}}, {input.format, input.size}, cause.what());
    }
}

void chain_builder::begin_merge_input(int frame_index, int input_count) {
    current_.frame = frame_index;
    merge_input_count_ = input_count;
}

void chain_builder::require_storable() const {
    if (signed_step_name_ && has_unsigned_integers(current_.format)) {
        fail(
            "{} gives negative values, which {} cannot hold; convert to a float format, or map "
            "them with a step such as scale(0.5, 128)",
            *signed_step_name_, current_.format.name());
    }
}

void chain_builder::add_stage(stage&& description, node_origin origin,
                              std::span<const side_image> side_images) {
    if (reduction_name_ || (awaits_table_reader_ && description.type != stage::kind::point)) {
        fail("a reduction must be the last stage, or output a table for a point stage");
    }
    require_valid_stage(description, current_);
    check_input_count(description);
    track_signed_values(description, origin.step_name);
    node& next = nodes_.emplace_back(make_node(description, current_, std::move(origin)));
    bind_side_images(next, description.side_formats, side_images);
    // A flip selects pixels. The identity does not count, since a step may be it only by its
    // values.
    if (const auto axes = next.is<resample_node>() ? get_mirrored_axes(next) : std::nullopt;
        axes && (axes->front() || axes->back())) {
        next.traits.arithmetic = stage::arithmetic_class::selection;
    }
    adapt_to_layout(next);
    next.body.has_table |= std::exchange(awaits_table_reader_, description.reduction.outputs_table);
    if (awaits_table_reader_) {
        return;  // The image passes unchanged.
    }
    if (next.is<reduce_node>()) {
        reduction_name_ = next.origin.step_name;
    }
    propagate_units(current_, description);
    image_spec& output = description.output;
    output.frame = is_before_merge() ? current_.frame : 0;
    output.rounding_error =
        std::max(output.rounding_error, current_.rounding_error) + get_sampling_error(next);
    current_ = std::move(output);
}

void chain_builder::adapt_to_layout(node& next) {
    if (current_.format.order == layout::depth) {
        adapt_to_depth(next);
    } else if (current_.format.order == layout::xyzrgb) {
        adapt_to_colored_points(next);
    } else if (next.output_format.order == layout::depth) {
        mark_as_disparities();
    }
}

void chain_builder::mark_as_disparities() {
    reads_disparities_ = true;
    for (node& earlier : nodes_) {
        if (earlier.input_format.order == layout::mono && !earlier.requested_method) {
            earlier.requested_method = interpolation::nearest;
        }
    }
}

void chain_builder::unite_merge_input(const chain_builder& other) {
    if (merge_units_ != other.merge_units_) {
        fail(
            "the inputs of a merge differ in units_per_metre or units_per_pixel; convert them to "
            "one unit first");
    }
    current_.rounding_error = std::max(current_.rounding_error, other.current_.rounding_error);
}

void chain_builder::track_signed_values(const stage& description, const std::string& step_name) {
    if (description.type == stage::kind::reduction) {
        require_storable();
    }
    if (description.has_signed_output) {
        signed_step_name_ = step_name;
    } else if (description.type != stage::kind::warp && description.type != stage::kind::stencil &&
               !description.is_conversion) {
        signed_step_name_.reset();
    }
}

void chain_builder::check_input_count(const stage& description) {
    const bool is_merge = description.type == stage::kind::merge;
    if (description.input_count == 1 && !is_merge) {
        return;
    }
    if (!is_before_merge()) {
        fail("it is for {} frames, but {}", description.input_count,
             has_merged_ ? "the frames have already been merged"
                         : "it has one source; use graph::add_merge()");
    }
    if (description.input_count != merge_input_count_) {
        fail("it is for {} frames, but the merge has {}; another count needs a new plan",
             description.input_count, merge_input_count_);
    }
    if (is_merge) {
        merge_input_count_ = 0;
        has_merged_ = true;
        merge_units_ = {current_.units_per_metre.value_or(1000), current_.units_per_pixel};
    }
}

}  // namespace ferry::detail
