#include <algorithm>
#include <mutex>

#include <ferry/depth.hpp>

#include "camera/length_unit_check.hpp"
#include "camera/lens_parameters.hpp"
#include "execution/graph_cache.hpp"
#include "memory/storage.hpp"
#include "operations/depth/depth_steps.hpp"
#include "operations/float_parameters.hpp"
#include "operations/points/point_frames.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

using detail::describe_frame;
using detail::fail;

/// Throws unless `image`, the argument `name`, has one of `formats` and the size of `calibration`.
void require_camera_frame(std::string_view name, const frame& image, const camera& calibration,
                          std::initializer_list<format> formats, std::string_view format_names) {
    if (image.empty() || std::ranges::find(formats, image.format()) == formats.end()) {
        fail("{} is {}, expected {}", name,
             image.empty() ? "an empty frame" : describe_frame(image), format_names);
    }
    if (const cv::Size size = detail::get_calibrated_size(calibration); image.size() != size) {
        fail("{} is {}, expected the size of its camera, {}x{}", name, describe_frame(image),
             size.width, size.height);
    }
}

/// Throws unless `depth` is a depth frame of `calibration`.
void require_depth_frame(std::string_view name, const frame& depth, const camera& calibration) {
    require_camera_frame(name, depth, calibration,
                         {format::depth16, format::mono16, format::depth32f, format::mono32f},
                         "depth16, depth32f, mono16 or mono32f");
}

/// Throws unless `color` is a color frame of `calibration`.
void require_color_frame(const frame& color, const camera& calibration) {
    require_camera_frame("color", color, calibration,
                         {format::mono8, format::bgr8, format::rgb8, format::bgra8, format::rgba8},
                         "mono8, bgr8, rgb8, bgra8 or rgba8");
}

/// Throws unless `output` has the right point format and shares no buffer with an input. `color`
/// may be null.
void require_point_output(const frame& depth, const frame* color, const frame& output) {
    detail::require_type(output, color != nullptr ? format::xyzrgb32f : format::xyz32f);
    detail::require_separate_buffers(depth, output);
    detail::require_separate_buffers(color != nullptr ? *color : depth, output);
}

/// Returns the handles of the inputs from `first` to `end` of a graph that starts with its inputs.
std::vector<graph::image> list_inputs(std::size_t first, std::size_t end) {
    std::vector<graph::image> images;
    for (std::size_t index = first; index < end; ++index) {
        images.push_back({index});
    }
    return images;
}

}  // namespace

struct depth_camera::state {
    /// The sources of a graph: the depth frame, and then the side images.
    using frame_list = boost::container::static_vector<frame, 4>;

    state(device_camera camera, const depth_options& depth_settings)
        : source_camera{std::move(camera)},
          options{depth_settings},
          needs_ray_tables{!detail::has_pinhole_projection(source_camera.camera())} {
        static_cast<void>(
            detail::to_positive_float("depth_options::units_per_metre", options.units_per_metre));
        static_cast<void>(detail::get_calibrated_size(source_camera.camera()));
    }

    /// Returns the ray table of the pixel centers, or of the corners, and computes it on first use.
    [[nodiscard]] frame get_ray_table(bool has_corners) {
        const std::scoped_lock lock{mutex};
        frame& table = has_corners ? corner_rays : center_rays;
        if (table.empty()) {
            const ferry::device& device = source_camera.device();
            const cv::Size size =
                source_camera.camera().size() + cv::Size{1, 1} * static_cast<int>(has_corners);
            const frame result{device, format::pair32f, size, {.row_alignment = 16}};
            const frame unread_source{device, format::mono8, size};
            plan{
                device,
                {detail::make_ray_table_step(source_camera.camera(), options.measure, has_corners)},
                format::mono8,
                size}
                .run(unread_source, result);
            table = result;
        }
        return table;
    }

    /// Validates the inputs, and returns them with the ray table. `color` may be null.
    [[nodiscard]] frame_list get_sources(const frame& depth, const frame* color) {
        detail::require_known_length_unit(source_camera.pose().has_known_length_unit());
        require_depth_frame("depth", depth, source_camera.camera());
        frame_list sources{depth};
        if (color != nullptr) {
            require_color_frame(*color, source_camera.camera());
            sources.push_back(*color);
        }
        if (needs_ray_tables) {
            sources.push_back(get_ray_table(false));
        }
        return sources;
    }

    /// Computes the cloud of `sources`, and passes it to the step from `make_sink`, which writes
    /// `target`. The last `sink_side_count` sources are the side images of that step.
    void run_cloud(detail::graph_cache& cache, const frame_list& sources, const frame* color,
                   const auto& make_sink, std::size_t sink_side_count, const frame& target) const {
        const pose camera_pose = source_camera.pose();
        cache.run(source_camera.device(), {sources.data(), sources.size()}, target,
                  detail::make_graph_values(camera_pose.camera_to_world(axes::opencv)),
                  [&](graph& steps) {
                      const std::size_t end = sources.size() - sink_side_count;
                      const step unprojection = detail::make_cloud_step(
                          source_camera.camera(), camera_pose, options,
                          color != nullptr ? std::optional{color->format()} : std::nullopt,
                          needs_ray_tables);
                      const graph::image cloud =
                          steps.add_steps({0}, {unprojection}, list_inputs(1, end));
                      return steps.add_steps(cloud, {make_sink()},
                                             list_inputs(end, sources.size()));
                  });
    }

    void to_cloud(const frame& depth, const frame* color, const frame& cloud) {
        const frame_list sources = get_sources(depth, color);
        require_point_output(depth, color, cloud);
        detail::require_same_size(depth, cloud);
        run_cloud(clouds, sources, color, detail::make_cloud_store_step, 0,
                  cloud.as(color != nullptr ? format::xyzrgb32f : format::xyz32f));
    }

    void to_points(const frame& depth, const frame* color, const point_list& points) {
        frame_list sources = get_sources(depth, color);
        const frame& storage = points.storage();
        require_point_output(depth, color, storage);
        detail::require_capacity(points, depth.size());
        sources.push_back(points.count());
        const auto make_sink = [&] {
            return detail::make_compaction_step(storage.size().width, true);
        };
        run_cloud(point_lists, sources, color, make_sink, 1, storage);
    }

    void register_to(const device_camera& target_camera, const frame& depth,
                     const frame& registered) {
        if (target_camera.device() != source_camera.device()) {
            fail("target_camera belongs to another device, expected that of the depth camera");
        }
        frame_list sources = get_sources(depth, nullptr);
        const camera& target = target_camera.camera();
        require_depth_frame("registered", registered, target);
        // The poses are composed in doubles, which stay precise far from the world's origin.
        const pose to_target = target_camera.pose().inverse() * source_camera.pose();
        detail::require_known_length_unit(to_target.has_known_length_unit());
        if (needs_ray_tables) {
            sources.push_back(get_ray_table(true));
        }
        // Only the last kernel writes `registered`, so it may overlap `depth`.
        registrations.run(source_camera.device(), {sources.data(), sources.size()}, registered,
                          detail::make_graph_values(to_target.camera_to_world(axes::opencv),
                                                    target.get_lens_parameters().device_lens),
                          [&](graph& steps) {
                              return steps.add_steps({0},
                                                     {detail::make_registration_step(
                                                         source_camera.camera(), target, to_target,
                                                         options, registered.format())},
                                                     list_inputs(1, sources.size()));
                          });
    }

    const device_camera source_camera;
    const depth_options options;
    const bool needs_ray_tables;
    detail::graph_cache clouds;
    detail::graph_cache point_lists;
    detail::graph_cache registrations;
    std::mutex mutex;  ///< Guards the ray tables.
    frame center_rays;
    frame corner_rays;
};

depth_camera::depth_camera(const device_camera& camera, const depth_options& options)
    : state_{std::make_shared<state>(camera, options)} {}

void depth_camera::to_cloud(const frame& depth, const frame& cloud) const {
    state_->to_cloud(depth, nullptr, cloud);
}

void depth_camera::to_cloud(const frame& depth, const frame& color, const frame& cloud) const {
    state_->to_cloud(depth, &color, cloud);
}

void depth_camera::to_points(const frame& depth, const point_list& points) const {
    state_->to_points(depth, nullptr, points);
}

void depth_camera::to_points(const frame& depth, const frame& color,
                             const point_list& points) const {
    state_->to_points(depth, &color, points);
}

void depth_camera::register_to(const device_camera& target_camera, const frame& depth,
                               const frame& registered) const {
    state_->register_to(target_camera, depth, registered);
}

}  // namespace ferry
