#include <algorithm>
#include <format>

#include <boost/program_options/value_semantic.hpp>

#include "common/program.hpp"
#include "common/size.hpp"
#include "run/batch.hpp"
#include "run/calibration_output.hpp"
#include "run/cloud_task.hpp"
#include "run/image_task.hpp"
#include "run/interrupt.hpp"
#include "run/media_type.hpp"
#include "run/option_error.hpp"
#include "run/option_values.hpp"
#include "run/show_task.hpp"
#include "run/step_options.hpp"

namespace ferry::apps {
namespace {

namespace po = boost::program_options;

struct run_options {
    task_options files;
    sequence_options sequences;
    input_options input;
    step_context context;
    measurement_options measurements;
    cloud_options clouds;
    calibration_output calibration;
    bool explain = false;
    bool show = false;
};

void add_options(po::options_description_easy_init add, run_options& options) {
    using string_ref = const std::string&;
    const auto add_parsed = [&](const char* name, const char* value_name, const char* help,
                                auto parse) {
        const auto notify = [=](string_ref value) {
            prefix_errors_with_option(name, [&] { parse(value); });
        };
        add(name, po::value<std::string>()->value_name(value_name)->notifier(notify), help);
    };
    step_context& context = options.context;

    add("output,o", po::value(&options.files.output)->value_name("PATH"),
        "an image, .npy, .ply or video file, a directory, %06d.png, or - for raw frames");
    add_step_options(add);
    add_measurement_options(add, options.measurements);
    add("mask", po::value(&options.files.mask)->value_name("FILE"),
        "measure only where this image is not black, also for --equalize and --grey-world");
    add_cloud_options(add, options.clouds);
    add("camera", po::value(&context.calibration.camera)->value_name("NAME"),
        "which camera of a calibration with several");
    add_parsed("model", "NAME", "the lens model, if the calibration names none",
               [&](string_ref value) { context.calibration.model = parse_lens_model(value); });
    add_parsed(
        "interpolation", "NAME", "nearest, linear (the default), cubic, area or lanczos",
        [&](string_ref value) { context.sampling.interpolation = parse_interpolation(value); });
    add("antialias", po::bool_switch(&context.sampling.antialias),
        "shrink as Pillow and torchvision do, with a widened linear or cubic filter");
    const auto get_view = [&context]() -> view_options& {
        return context.view ? *context.view : context.view.emplace();
    };
    add_parsed("balance", "FRACTION",
               "for --undistort and --rectify: 0 has no invalid pixel, 1 every source pixel",
               [=](string_ref value) { get_view().balance = parse_number(value); });
    add_parsed("fov", "DEGREES", "instead of --balance: the horizontal field of view",
               [=](string_ref value) { get_view().horizontal_fov_degrees = parse_number(value); });
    add_parsed("projection", "NAME",
               "for --undistort: pinhole (the default), cylindrical, equirectangular or fisheye",
               [=](string_ref value) {
                   std::ignore = parse_choice(
                       value, {"pinhole", "cylindrical", "equirectangular", "fisheye"});
                   get_view().model = parse_lens_model(value);
               });
    add_parsed("view-size", "WxH", "the output size of --undistort and --rectify",
               [=](string_ref value) { get_view().size = parse_size(value); });
    add_parsed("write-calibration", "FILE", "save the output's camera as YAML",
               [&](string_ref value) { options.calibration.file = value; });
    add_parsed("calibration-format", "NAME", "of --write-calibration: ros (the default) or opencv",
               [&](string_ref value) {
                   options.calibration.file_format =
                       static_cast<calibration_format>(parse_choice(value, {"ros", "opencv"}));
               });
    add_parsed("border", "NAME",
               "constant, replicate, reflect or reflect-101; default: each step's own",
               [&](string_ref value) { context.sampling.border = parse_border(value); });
    add_parsed("fill", "VALUE[,...]", "the colour of constant borders and of padding",
               [&](string_ref value) {
                   context.sampling.fill = parse_channels(value);
                   context.has_explicit_fill = true;
               });
    add_parsed("raw", "FORMAT:WxH[:STRIDE]", "the input has no header, such as nv12:1920x1080",
               [&](string_ref value) { options.input.raw = parse_raw_layout(value); });
    add_parsed("depth", "UNITS_PER_METRE", "the input holds distances; 1000 for 16-bit millimetres",
               [&](string_ref value) {
                   context.units_per_metre = parse_positive(value);
                   options.input.is_depth = true;
               });
    add_parsed("page", "N", "which page or frame of an image file with several, from 1",
               [&](string_ref value) { options.input.page = parse_integer(value); });
    add("list", po::value(&options.files.list)->value_name("FILE"),
        "more inputs, one per line; - reads them from standard input");
    add("extension", po::value(&options.files.extension)->value_name("EXT"),
        "of the outputs in a directory; default: each input's own");
    add("skip-existing", po::bool_switch(&options.files.skip_existing),
        "skip inputs whose outputs exist");
    add_sequence_options(add, options.sequences);
#ifdef FERRY_DISPLAY
    add("show", po::bool_switch(&options.show),
        "play the result of one input in a window, instead of -o; Escape closes it");
#endif
    add("explain", po::bool_switch(&options.explain),
        "print the passes and their source; needs no -o");
}

void validate_view(const invocation& command_line, const view_options& view) {
    const auto uses_view = [](const parsed_option& option) {
        return option.name == "undistort" || option.name == "rectify";
    };
    if (std::ranges::none_of(command_line.options, uses_view)) {
        throw po::error{
            "--balance, --fov, --projection and --view-size need --undistort or --rectify"};
    }
    // Any camera shows an error in these options, before an input can be blamed for it.
    prefix_errors_with_option(view.balance ? "balance" : "fov",
                              [&] { std::ignore = fit_view({{8, 8}, {8, 8, 3.5, 3.5}}, view); });
}

void validate_options(const invocation& command_line, const run_options& options,
                      bool is_output_pipe) {
    const measurement_options& measurements = options.measurements;
    measurements.validate();
    options.clouds.validate();
    if (options.clouds.calibration && (options.files.output.empty() || measurements.is_enabled())) {
        throw po::error{
            "--cloud needs -o OUTPUT, and cannot be combined with --stats or --histogram"};
    }
    if (options.show && (!options.files.output.empty() || measurements.is_enabled())) {
        throw po::error{"--show cannot be combined with -o, --stats or --histogram"};
    }
    if (options.files.output.empty() && !options.explain && !options.show &&
        !measurements.is_enabled()) {
        throw po::error{"expected -o OUTPUT, or --stats, --histogram or --explain"};
    }
    if (is_output_pipe && options.explain) {
        throw po::error{"--explain and -o - would share standard output"};
    }
    if (is_output_pipe && measurements.is_enabled()) {
        throw po::error{"measurements and -o - would share standard output"};
    }
    if (options.explain && (measurements.json || measurements.csv)) {
        throw po::error{"--explain would share standard output with --json or --csv"};
    }
    if (options.context.view) {
        validate_view(command_line, *options.context.view);
    }
    if (!options.calibration.file.empty() && options.files.output.empty()) {
        throw po::error{"--write-calibration needs -o OUTPUT"};
    }
    const auto uses_mask = [](const parsed_option& option) {
        return option.name == "equalize" || option.name == "grey-world";
    };
    if (!options.files.mask.empty() && !measurements.is_enabled() &&
        std::ranges::none_of(command_line.options, uses_mask)) {
        throw po::error{"--mask needs --stats, --histogram, --equalize or --grey-world"};
    }
}

void run(const invocation& command_line, const run_options& options) {
    const bool is_output_pipe = get_media_type(options.files.output) == media_type::pipe;
    validate_options(command_line, options, is_output_pipe);
    // Opening the device is slow, so it is deferred until the options and files have been checked.
    step_context context = options.context;
    if (!options.files.mask.empty()) {
        context.mask = read_mask(options.files.mask, command_line.open_device);
    }
    if (options.clouds.calibration && !context.units_per_metre) {
        context.units_per_metre = read_cloud_camera(options.clouds, context).depth_units_per_metre;
    }
    const pipeline_factory steps = parse_step_options(command_line.options, context);
    statistics_runner statistics{context.mask, options.measurements};
    const auto select_outputs = [&](const format& input_format) {
        return output_selection{
            .has_image = !options.files.output.empty() || !statistics.is_enabled(),
            .reductions = statistics.make_reductions(input_format),
            .ends_with_yuv_conversion = ends_with_yuv_conversion(command_line.options)};
    };
    plan_cache plans{command_line.open_device, steps, select_outputs, options.explain,
                     make_calibration_writer(options.calibration, command_line)};
    sequence_options sequences = options.sequences;
    sequences.has_explicit_yuv_encoding = states_yuv_encoding(command_line.options);
    input_options input = options.input;
    input.needs_straight_alpha = has_nonlinear_step(command_line.options);
    const task_runner run_task = options.clouds.calibration
                                     ? make_cloud_runner(plans, options.clouds, context, input)
                                     : make_image_runner(plans, statistics, input, sequences);
    task_options files = options.files;
    files.default_extension = options.clouds.calibration ? "ply" : "";
    files.trace = command_line.trace_file;
    files.has_measurements = options.measurements.is_enabled();
    const task_list tasks = list_tasks(command_line.operands, files, options.input.raw.has_value());
    // Standard output has no temporary file to remove, and a write to it can block indefinitely.
    if (!is_output_pipe && !(files.has_measurements && files.output.empty())) {
        catch_interrupts();
    }
#ifdef FERRY_DISPLAY
    if (options.show) {
        if (tasks.tasks.size() != 1) {
            throw po::error{std::format("--show needs one input, got {}", tasks.tasks.size())};
        }
        show_task(tasks.tasks.front(), plans, input, sequences);
        return;
    }
#endif
    run_tasks(tasks, plans, statistics, run_task);
}

}  // namespace
}  // namespace ferry::apps

int main(int argc, char** argv) {
    using namespace ferry::apps;
    run_options options;
    const int status = run_program(
        {.name = "ferry-run",
         .operands = "INPUT... -o OUTPUT",
         .summary = "Runs steps on images and video, fused into as few kernels as possible.\n"
                    "An input is a file, a directory, camera:N, or - for raw frames.\n"
                    "Steps apply in the order given; other options apply to the "
                    "whole run.\n\n"
                    "  ferry-run left01.jpg --undistort left.yml --letterbox 640x640 "
                    "--to rgb32f \\\n"
                    "      --normalize imagenet --planar -o input.npy",
         .add_options = [&](auto add) { add_options(add, options); },
         .run = [&](const invocation& command_line) { run(command_line, options); }},
        argc, argv);
    if (status != 0) {
        reraise_interrupt();
    }
    return status;
}
