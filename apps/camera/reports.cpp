#include "camera/reports.hpp"

#include <format>

#include <nlohmann/json.hpp>

#include <ferry/detail/join.hpp>
#include <ferry/error.hpp>

#include "common/size.hpp"
#include "common/table.hpp"

namespace ferry::apps {
namespace {

using json = nlohmann::ordered_json;

/// Returns the focal lengths and the principal point, and the other intrinsics that are not zero.
std::vector<std::pair<std::string, double>> list_intrinsics(const ferry::camera& camera) {
    const intrinsics& values = camera.intrinsics();
    std::vector<std::pair<std::string, double>> parameters{
        {"fx", values.fx}, {"fy", values.fy}, {"cx", values.cx}, {"cy", values.cy}};
    for (const auto& [name, value] : {std::pair{"skew", values.skew},
                                      {"xi", values.xi},
                                      {"alpha", values.alpha},
                                      {"beta", values.beta}}) {
        if (value != 0) {
            parameters.emplace_back(name, value);
        }
    }
    return parameters;
}

json make_camera_json(const rig_camera& entry) {
    json object{{"name", entry.name},
                {"width", entry.camera.size().width},
                {"height", entry.camera.size().height},
                {"model", to_string(entry.camera.model())}};
    for (const auto& [name, value] : list_intrinsics(entry.camera)) {
        object[name] = value;
    }
    object["distortion"] = entry.camera.distortion();
    if (entry.mount) {
        object["position"] = entry.mount->position().val;
        object["position_in_metres"] = entry.mount->has_known_length_unit();
    }
    if (entry.depth_units_per_metre) {
        object["depth_units_per_metre"] = *entry.depth_units_per_metre;
    }
    return object;
}

std::string format_camera_heading(const rig_camera& entry) {
    const cv::Size size = entry.camera.size();
    return std::format("{}, {}, {}", entry.name, size.empty() ? "size unknown" : format_size(size),
                       to_string(entry.camera.model()));
}

std::string format_pose_table(const std::vector<pose_result>& rows) {
    table timings{
        {"way", "picture", "queued us", "spread", "speedup", "waited us", "spread", "speedup"}, 2};
    for (const pose_result& row : rows) {
        std::vector<std::string> cells{row.name, row.verified ? "same" : "WRONG"};
        for (const auto mode : {&pose_result::queued, &pose_result::waited}) {
            cells.insert(cells.end(),
                         {std::format("{:.2f}", (row.*mode).median_us), format_spread(row.*mode),
                          format_speedup(row.*mode, rows.front().*mode)});
        }
        timings.add_row(std::move(cells));
    }
    return timings.to_text();
}

std::string format_lens_table(const std::vector<lens_result>& rows) {
    table timings{{"task", "way", "points", "us", "spread", "speedup", "worst error, px"}, 2};
    for (const lens_result& row : rows) {
        timings.add_row({row.task, row.name, std::to_string(row.point_count),
                         std::format("{:.0f}", row.time.median_us), format_spread(row.time),
                         row.opencv_time ? format_speedup(row.time, *row.opencv_time) : "-",
                         std::format("{:.2g}", row.error)});
    }
    return timings.to_text();
}

}  // namespace

std::string format_rig_text(const rig& cameras) {
    std::string text;
    for (const rig_camera& entry : cameras.cameras) {
        text += format_camera_heading(entry) + '\n';
        for (const auto& [name, value] : list_intrinsics(entry.camera)) {
            text += std::format("  {:<12}{}\n", name, value);
        }
        if (!entry.camera.distortion().empty()) {
            text += std::format("  {:<12}{}\n", "distortion",
                                detail::join(entry.camera.distortion(), " "));
        }
        if (entry.mount) {
            const cv::Vec3d position = entry.mount->position() + cv::Vec3d{};  // Turns -0 into 0.
            text += std::format(
                "  {:<12}{:.6g} {:.6g} {:.6g}{}\n", "position", position[0], position[1],
                position[2],
                entry.mount->has_known_length_unit() ? "" : " (unit unknown: see --length-unit)");
        }
        if (entry.depth_units_per_metre) {
            text +=
                std::format("  {:<12}{} per metre\n", "depth unit", *entry.depth_units_per_metre);
        }
    }
    for (const unsupported_camera& entry : cameras.unsupported_cameras) {
        text += std::format("{}: {}\n", entry.name, entry.error_message);
    }
    return text;
}

std::string format_rig_json(const rig& cameras) {
    json camera_list = json::array();
    for (const rig_camera& entry : cameras.cameras) {
        camera_list.push_back(make_camera_json(entry));
    }
    json document{{"cameras", camera_list}};
    for (const unsupported_camera& entry : cameras.unsupported_cameras) {
        document["unsupported_cameras"].push_back(
            {{"name", entry.name}, {"error", entry.error_message}});
    }
    return format_json(document);
}

std::string format_text_report(const camera_results& results) {
    return std::format(
        "Device: {}\nCamera: {}\nPictures: {}, {:.1f} ms each\n\n"
        "== A new pose and a kernel over {} rays: {} frames queued, or each waited for\n"
        "Speedups are over compute::copy. \"default\" is a float16 argument through "
        "ferry::kernel.\n\n{}\n"
        "== Rays and projection\nSpeedups are over OpenCV, where it has the lens model. No "
        "transfer is timed.\n\n{}",
        results.device_name, format_camera_heading(results.camera), results.image_count,
        results.render_time.median_us / 1000, timed_ray_count, queued_frame_count,
        format_pose_table(results.poses), format_lens_table(results.lens));
}

std::string format_json_report(const camera_results& results) {
    json poses = json::array();
    for (const pose_result& row : results.poses) {
        poses.push_back({{"way", row.name}, {"verified", row.verified}});
        poses.back().update(make_timing_json(row.queued, &results.poses.front().queued, "queued_"));
        poses.back().update(make_timing_json(row.waited, &results.poses.front().waited, "waited_"));
    }
    json lens = json::array();
    for (const lens_result& row : results.lens) {
        lens.push_back({{"task", row.task},
                        {"way", row.name},
                        {"points", row.point_count},
                        {"verified", row.verified},
                        {"error_px", row.error}});
        lens.back().update(
            make_timing_json(row.time, row.opencv_time ? &*row.opencv_time : nullptr));
    }
    return format_json({{"device", results.device_name},
                        {"camera", make_camera_json(results.camera)},
                        {"pictures", results.image_count},
                        {"picture_us", results.render_time.median_us},
                        {"poses", poses},
                        {"lens", lens}});
}

void require_verified(const camera_results& results) {
    std::vector<std::string> failed_rows;
    for (const pose_result& row : results.poses) {
        if (!row.verified) {
            failed_rows.push_back(row.name);
        }
    }
    for (const lens_result& row : results.lens) {
        if (!row.verified && !row.name.ends_with("::undistortPoints")) {
            failed_rows.push_back(row.name);
        }
    }
    if (!failed_rows.empty()) {
        throw error{std::format("wrong results from {}", detail::join(failed_rows, "; "))};
    }
}

}  // namespace ferry::apps
