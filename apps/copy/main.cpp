// ferry-copy: benchmarks the three interfaces that move a cv::Mat to a device and back.

#include <iostream>

#include <ferry/borrow.hpp>
#include <ferry/mapping.hpp>
#include <ferry/memory_usage.hpp>
#include <ferry/transfer.hpp>

#include "copy/baselines.hpp"
#include "copy/display_benchmark.hpp"
#include "copy/options.hpp"
#include "copy/reports.hpp"
#include "io/image/write_image.hpp"

namespace ferry::apps {
namespace {

/// Copying: upload() and download() select the fastest route, unless `via` forces one.
void add_ferry_transfers(transfer_benchmark& suite, const buffer_rings& memory) {
    for (const ferry_transfer& row : list_ferry_transfers(memory)) {
        suite.add(row, [&memory, row](std::size_t slot) {
            if (row.direction == direction::up) {
                upload(row.mats[slot], memory.frames[slot], {.via = row.via});
            } else {
                download(memory.frames[slot], row.mats[slot], {.via = row.via});
            }
        });
    }
}

/// Zero-copy binding: a kernel updates a cv::Mat, in place if the device shares host memory.
void run_on_borrowed_mat(const buffer_rings& memory, std::size_t slot,
                         const invert_kernel& invert) {
    borrowed binding{memory.device, memory.mats[slot]};
    invert(updates(binding.frame()));
    binding.give_back();
}

/// Mapping: the pixels stay in a frame, and the host accesses them while the mapping exists.
void run_on_mapped_frame(const buffer_rings& memory, std::size_t slot,
                         const invert_kernel& invert) {
    invert(updates(memory.frames[slot]));
    const mapping host_view{memory.frames[slot], access::read_write};
}

image_results measure_image(const ferry::device& device, const test_image& image,
                            const copy_options& options) {
    trim_memory(device);  // The pools hold buffers of the previous image's size.
    const buffer_rings memory{device, image.pixels};
    const bool has_all_rows = options.routes.empty();
    image_results results{.image = image, .has_unified_memory = device.info().unified_memory};

    transfer_benchmark suite{memory, options.routes};
    add_compute_copies(suite, memory);
    if (has_all_rows) {
        add_queue_transfers(suite, memory);
        add_umat_transfers(suite, memory);
        suite.add_round_trip(row_name::compute_copy, memory.mats.accessor, run_on_copied_buffer);
        suite.add_round_trip(row_name::borrowed, memory.mats.accessor, run_on_borrowed_mat);
        suite.add_round_trip(row_name::mapping, memory.mapped_frames, run_on_mapped_frame);
    }
    if (has_all_rows && image.is_primary) {
        add_image2d_transfers(suite, memory);
    }
    add_ferry_transfers(suite, memory);
    suite.measure(seconds{options.budget_s}, results);

    if (has_all_rows && image.is_primary) {
        add_memcpy_comparison(suite, memory);
        suite.measure(seconds{options.budget_s / 2}, results);
    }
    return results;
}

void run_copy_demo(const invocation& command_line, const copy_options& options) {
    const std::vector<test_image> images = validate_and_load_images(command_line.operands, options);
    const ferry::device device = command_line.open_device();
#ifdef FERRY_DISPLAY
    if (options.display) {
        std::cout << benchmark_display(device, images, seconds{options.budget_s});
        return;
    }
#endif
    if (!options.json) {
        std::cout << format_device_heading(device);
    }
    std::vector<image_results> results;
    results.reserve(images.size());
    for (const test_image& image : images) {
        results.push_back(measure_image(device, image, options));
    }
    std::cout << (options.json ? format_json_report(device.name(), results)
                               : format_text_report(device.name(), results));
    require_verified(results);

    if (!options.output_file.empty()) {
        const frame uploaded =
            upload(device, images.front().pixels, {.via = options.get_route(direction::up)});
        write_image(options.output_file,
                    download(uploaded, {.via = options.get_route(direction::down)}));
    }
    if (!options.plot_file.empty()) {
        write_image(options.plot_file, draw_bandwidth_plot(device.name(), results, options.routes));
    }
}

}  // namespace
}  // namespace ferry::apps

int main(int argc, char** argv) {
    using namespace ferry::apps;
    copy_options options;
    return run_program(
        {.name = "ferry-copy",
         .operands = "[IMAGE...]",
         .summary = "Times and verifies every way to move an image to an OpenCL device and back.\n"
                    "Without an image, it sweeps from 64 bytes to 8K.",
         .add_options =
             [&](auto add) {
                 add_options(add, options);
#ifdef FERRY_DISPLAY
                 add("display", boost::program_options::bool_switch(&options.display),
                     "time the ways from a frame to an OpenGL texture instead");
#endif
             },
         .run = [&](const invocation& command_line) { run_copy_demo(command_line, options); }},
        argc, argv);
}
