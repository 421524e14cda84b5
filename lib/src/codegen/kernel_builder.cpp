#include "codegen/kernel_builder.hpp"

#include "camera/lens.cl.hpp"
#include "codegen/cl/antialias.cl.hpp"
#include "codegen/cl/border.cl.hpp"
#include "codegen/cl/byte_windows.cl.hpp"
#include "codegen/cl/color_spaces.cl.hpp"
#include "codegen/cl/columns.cl.hpp"
#include "codegen/cl/filtered_bytes.cl.hpp"
#include "codegen/cl/filtered_tiles.cl.hpp"
#include "codegen/cl/gather.cl.hpp"
#include "codegen/cl/gathered_stencil.cl.hpp"
#include "codegen/cl/halving.cl.hpp"
#include "codegen/cl/image.cl.hpp"
#include "codegen/cl/integer_pixel.cl.hpp"
#include "codegen/cl/integer_resize.cl.hpp"
#include "codegen/cl/interior_strip.cl.hpp"
#include "codegen/cl/intrinsics.cl.hpp"
#include "codegen/cl/load_store.cl.hpp"
#include "codegen/cl/load_store_cpu.cl.hpp"
#include "codegen/cl/load_store_gpu.cl.hpp"
#include "codegen/cl/math.cl.hpp"
#include "codegen/cl/pairs.cl.hpp"
#include "codegen/cl/pixel.cl.hpp"
#include "codegen/cl/quads.cl.hpp"
#include "codegen/cl/reduction.cl.hpp"
#include "codegen/cl/register_window.cl.hpp"
#include "codegen/cl/rigid_transform.cl.hpp"
#include "codegen/cl/sampling.cl.hpp"
#include "codegen/cl/separable.cl.hpp"
#include "codegen/cl/simd.cl.hpp"
#include "codegen/cl/source.cl.hpp"
#include "codegen/cl/stencil_buffer.cl.hpp"
#include "codegen/cl/tile.cl.hpp"
#include "codegen/cl/weights.cl.hpp"
#include "codegen/cl/work_group.cl.hpp"
#include "codegen/cl/yuv_target.cl.hpp"
#include "codegen/conditional_directives.hpp"

namespace ferry::detail {
namespace {

/// The OpenCL C library for one lane count.
struct library_modules {
    explicit library_modules(int lane_count) {
        for (const std::string_view source :
             {embedded::lens_cl,
              embedded::simd_cl,
              embedded::math_cl,
              embedded::load_store_cl,
              embedded::antialias_cl,
              embedded::border_cl,
              embedded::byte_windows_cl,
              embedded::color_spaces_cl,
              embedded::columns_cl,
              embedded::filtered_bytes_cl,
              embedded::filtered_tiles_cl,
              embedded::gather_cl,
              embedded::gathered_stencil_cl,
              embedded::halving_cl,
              embedded::image_cl,
              embedded::interior_strip_cl,
              embedded::intrinsics_cl,
              embedded::pairs_cl,
              embedded::pixel_cl,
              embedded::quads_cl,
              embedded::reduction_cl,
              embedded::register_window_cl,
              embedded::rigid_transform_cl,
              embedded::sampling_cl,
              embedded::separable_cl,
              embedded::source_cl,
              embedded::stencil_buffer_cl,
              embedded::tile_cl,
              embedded::weights_cl,
              embedded::work_group_cl,
              embedded::yuv_target_cl,
              is_cpu_lane_count(lane_count) ? embedded::load_store_cpu_cl
                                            : embedded::load_store_gpu_cl}) {
            floats.add_source(remove_inapplicable_branches(source, lane_count));
        }
        integers.add_source(embedded::integer_pixel_cl);
        integers.add_source(embedded::integer_resize_cl);
    }

    source_module floats;
    source_module integers{&floats};
};

/// Parses the library on first use. All CPU lane counts share one.
template <int LaneCount>
const library_modules& get_modules() {
    static const library_modules modules{LaneCount};
    return modules;
}

const source_module& get_library(element_type element, int lane_count) {
    if (is_cpu_lane_count(lane_count)) {
        return element == element_type::float32 ? get_modules<8>().floats
                                                : get_modules<8>().integers;
    }
    return lane_count == 1 ? get_modules<1>().floats : get_modules<4>().floats;
}

}  // namespace

kernel_builder::kernel_builder(element_type element, int lane_count)
    : module_{&get_library(element, lane_count)} {}

void kernel_builder::define(std::string_view name, std::int64_t value) {
    define(name, std::to_string(value));
}

void kernel_builder::define(std::string_view name, std::string_view replacement) {
    module_.add_definition(name, std::format("#define {} {}", name, replacement));
}

void kernel_builder::add_definition(std::string_view name, std::string text) {
    module_.add_definition(name, std::move(text));
}

void kernel_builder::add_library(const std::string& text, std::string_view file_name) {
    if (!text.empty() && std::ranges::find(libraries_, text) == libraries_.end()) {
        libraries_.push_back(text);
        module_.add_definition(
            roots_.emplace_back(file_name),
            std::format("#line 1 \"{}\"\n{}\n{}", file_name, text, resume_line_numbers));
    }
}

void kernel_builder::add_uniform(std::string_view declaration, std::size_t byte_count,
                                 uniform_binding binding) {
    uniform_members_ += std::format("    {};\n", declaration);
    uniform_bytes_ += byte_count;
    code_.uniforms.push_back(binding);
}

void kernel_builder::add_buffer(std::string_view type, std::string_view name,
                                buffer_binding binding) {
    buffer_parameters_ += std::format("\n    global {}* restrict {},", type, name);
    buffer_members_ += std::format("    global {}* {};\n", type, name);
    buffer_initializers_ += std::format(", .{0} = {0}", name);
    code_.buffers.push_back(binding);
}

void kernel_builder::finish_uniforms(std::size_t branch_count, bool forces_buffer) {
    // Drivers disagree on whether the size of an argument includes implicit tail padding.
    if (uniform_bytes_ % sizeof(std::uint64_t) != 0) {
        add_uniform("int padding", sizeof(int), {uniform_binding::kind::padding});
    }
    add_definition("kernel_uniforms",
                   std::format("typedef struct {{\n{}}} kernel_uniforms;", uniform_members_));
    constexpr std::size_t max_argument_bytes = 1024;  // The minimum that OpenCL guarantees.
    code_.has_uniform_buffer =
        forces_buffer ||
        branch_count * uniform_bytes_ + code_.buffers.size() * sizeof(std::uint64_t) >
            max_argument_bytes;
}

kernel_code kernel_builder::link(std::vector<std::string> entry_points) && {
    roots_.insert(roots_.end(), entry_points.begin(), entry_points.end());
    code_.entry_points = std::move(entry_points);
    code_.source = module_.link(roots_);
    return std::move(code_);
}

}  // namespace ferry::detail
