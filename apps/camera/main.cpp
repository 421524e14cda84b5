// ferry-camera: ray-traces a scene through a calibrated camera, then benchmarks the pose uploads
// and the lens functions.

#include <iostream>

#include <ferry/transfer.hpp>

#include "camera/flight.hpp"
#include "camera/options.hpp"
#include "camera/reports.hpp"
#include "camera/scene_renderer.hpp"
#include "io/image/write_image.hpp"

namespace ferry::apps {
namespace {

/// Renders an image for each pose of `path`. Returns the time from a pose to its pixels on the
/// host.
timing render_path(const ferry::device& device, const ferry::camera& camera,
                   const std::vector<pose>& path, const camera_options& options) {
    const scene_renderer renderer{device, camera};
    cv::Mat pixels;
    const auto render = [&](const ferry::pose& pose) {
        download(renderer.render_image(pose), pixels);
    };

    render(path.front());  // Warm-up: some drivers compile at the first launch.
    std::vector<double> samples_us(path.size());
    for (std::size_t index = 0; index < path.size(); ++index) {
        const auto start = std::chrono::steady_clock::now();
        render(path[index]);
        samples_us[index] = 1e6 * seconds{std::chrono::steady_clock::now() - start}.count();
        if (!options.output_path.empty()) {
            write_image(get_output_file(options, index), pixels);
        }
    }
    return summarize_samples(std::move(samples_us));
}

void run_camera_demo(const invocation& command_line, const camera_options& options) {
    // Everything that needs no device comes first, so that invalid arguments fail without delay.
    validate_options(options);
    const rig cameras = load_cameras(command_line.operands, options);
    if (options.show) {
        std::cout << (options.json ? format_rig_json(cameras) : format_rig_text(cameras));
        return;
    }
    const ferry::camera& camera = cameras.at().camera;
    const std::vector<pose> path = load_path(options);
    prepare_output(options);

    const ferry::device device = command_line.open_device();
#ifdef FERRY_DISPLAY
    if (options.fly) {
        fly_through_scene(device, camera, path.front());
        return;
    }
#endif
    const seconds half_budget{options.budget_s / 2};
    const camera_results results{
        .device_name = device.name(),
        .camera = cameras.at(),
        .image_count = path.size(),
        .render_time = render_path(device, camera, path, options),
        .poses = benchmark_pose_uploads(device, camera, half_budget),
        .lens = benchmark_lens_functions(device, camera, options.point_count, half_budget)};
    std::cout << (options.json ? format_json_report(results) : format_text_report(results));
    require_verified(results);
}

}  // namespace
}  // namespace ferry::apps

int main(int argc, char** argv) {
    using namespace ferry::apps;
    camera_options options;
    return run_program(
        {.name = "ferry-camera",
         .operands = "[CALIBRATION...]",
         .summary = "Ray-traces a scene through a calibrated camera, and times "
                    "every way to send its pose.\n"
                    "Without a calibration, it uses a built-in wide-angle camera.",
         .add_options =
             [&](auto add) {
                 add_options(add, options);
#ifdef FERRY_DISPLAY
                 add("fly", boost::program_options::bool_switch(&options.fly),
                     "move through the scene in a window, instead of timing");
#endif
             },
         .run = [&](const invocation& command_line) { run_camera_demo(command_line, options); }},
        argc, argv);
}
