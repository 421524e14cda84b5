#include "run/cloud_task.hpp"

#include <format>
#include <map>

#include <boost/program_options/value_semantic.hpp>

#include <ferry/depth.hpp>
#include <ferry/transfer.hpp>

#include "common/file_error.hpp"
#include "common/files.hpp"
#include "common/size.hpp"
#include "io/image/read_image.hpp"
#include "run/calibrated_steps.hpp"
#include "run/media_type.hpp"
#include "run/option_error.hpp"
#include "run/ply.hpp"
#include "run/sequence_task.hpp"

namespace ferry::apps {
namespace {

namespace fs = std::filesystem;
namespace po = boost::program_options;

/// Maps each input to its color image: `path` itself, or the file in it with the input's stem.
class color_image_index {
public:
    explicit color_image_index(fs::path path) : path_{std::move(path)} {
        std::error_code ignored;
        is_directory_ = fs::is_directory(path_, ignored);
        if (is_directory_) {
            for (const fs::path& file : fs::directory_iterator{path_}) {
                if (has_media_extension(file)) {
                    by_stem_.emplace(file.stem(), file);
                }
            }
        }
    }

    [[nodiscard]] fs::path get_color_image(const fs::path& input) const {
        if (!is_directory_) {
            return path_;
        }
        if (const std::size_t count = by_stem_.count(input.stem()); count != 1) {
            throw error{std::format("--colour: {} has {} images named {}, expected 1",
                                    path_.string(), count, input.stem().string())};
        }
        return by_stem_.find(input.stem())->second;
    }

private:
    fs::path path_;
    bool is_directory_ = false;
    std::multimap<fs::path, fs::path> by_stem_;
};

cv::Mat read_color_image(const fs::path& file, cv::Size size, bool applies_orientation) {
    cv::Mat colors =
        read_image(file, {.page = {}, .apply_orientation = applies_orientation}).pixels;
    if (colors.depth() != CV_8U || colors.size() != size) {
        throw file_error{file,
                         std::format("--colour needs 8 bits and the depth's size, {}, not {} {}",
                                     format_size(size), format_size(colors.size()),
                                     format::of(colors.type()).name())};
    }
    return colors;
}

/// Caches the most recent depth_camera, whose rays are costly to build. It is thread-safe.
class depth_camera_cache {
public:
    explicit depth_camera_cache(const depth_options& options) : options_{options} {}

    [[nodiscard]] depth_camera get_depth_camera(const ferry::device& device,
                                                const camera& output_camera) {
        const std::scoped_lock lock{mutex_};
        if (!cached_ || cached_->first != output_camera) {
            cached_.emplace(output_camera, depth_camera{{device, output_camera}, options_});
        }
        return cached_->second;
    }

private:
    depth_options options_;
    std::mutex mutex_;
    std::optional<std::pair<camera, depth_camera>> cached_;
};

void require_cloud_task(const task& task_paths) {
    if (is_sequence(task_paths)) {
        throw file_error{task_paths.input,
                         "--cloud reads and writes single frames, not video or pipes"};
    }
    if (get_lower_case_extension(task_paths.output) != ".ply") {
        throw file_error{task_paths.output, "--cloud writes .ply files"};
    }
}

}  // namespace

void add_cloud_options(po::options_description_easy_init add, cloud_options& options) {
    const auto make_optional_value = [](std::optional<std::string>& target,
                                        const char* value_name) {
        return po::value<std::string>()
            ->value_name(value_name)
            ->notifier([&target](const std::string& value) { target = value; });
    };
    add("cloud", make_optional_value(options.calibration, "FILE"),
        "write the points of a depth image with this calibration as .ply");
    add("colour", make_optional_value(options.color, "PATH"),
        "for --cloud: an image from the same view, or a directory of them");
    add("along-ray", po::bool_switch(&options.along_ray),
        "for --cloud: depth is measured along each ray, not along the axis");
}

void cloud_options::validate() const {
    if (!calibration && (color || along_ray)) {
        throw po::error{"--colour and --along-ray need --cloud"};
    }
}

rig_camera read_cloud_camera(const cloud_options& options, const step_context& context) {
    return prefix_errors_with_option(
        "cloud", [&] { return read_rig_camera(options.calibration.value(), context.calibration); });
}

task_runner make_cloud_runner(plan_cache& plans, const cloud_options& options,
                              const step_context& context, input_options input) {
    const rig_camera calibration = read_cloud_camera(options, context);
    const double units_per_metre =
        context.units_per_metre.value_or(depth_options{}.units_per_metre);
    const auto depth_cameras = std::make_shared<depth_camera_cache>(depth_options{
        units_per_metre, options.along_ray ? depth_measure::range : depth_measure::z});
    const auto colors =
        options.color ? std::optional{color_image_index{*options.color}} : std::nullopt;
    input.is_depth = true;
    input.applies_orientation = !calibration.ignores_exif_orientation;
    return [=, &plans](const task& task_paths) {
        require_cloud_task(task_paths);
        input_image image = read_input(task_paths.input, input);
        image.spec.camera = calibration.camera.for_size(image.spec.size);
        const plan steps = plans.get_plan(image.spec);
        const std::optional<camera> output_camera = steps.output().camera;
        if (!output_camera) {
            throw error{"--cloud: a step leaves the image without a camera"};
        }
        const ferry::device& device = steps.device();
        const frame depth = steps.run(upload(device, image.pixels, image.spec.format));
        const depth_camera sensor = depth_cameras->get_depth_camera(device, *output_camera);
        const point_list points{device, colors ? format::xyzrgb32f : format::xyz32f, depth.size()};
        if (colors) {
            const cv::Mat color_image = read_color_image(colors->get_color_image(task_paths.input),
                                                         depth.size(), input.applies_orientation);
            sensor.to_points(depth, upload(device, color_image), points);
        } else {
            sensor.to_points(depth, points);
        }
        const std::string encoded = encode_ply(download(points));
        write_file_atomically(task_paths.output, std::as_bytes(std::span{encoded}));
        return std::nullopt;
    };
}

}  // namespace ferry::apps
