#include <ferry/calibration.hpp>

#include "fuzz/target.hpp"

namespace ferry::fuzz {
namespace {

void require_valid_camera(const camera& parsed) {
    const intrinsics& k = parsed.intrinsics();
    require(cv::checkRange(k.matrix()) && cv::checkRange(parsed.distortion()),
            "cameras are finite");
    require(k.fx > 0 && k.fy > 0, "focal lengths are positive");
    require(parsed.size() == cv::Size{} || !parsed.size().empty(), "a size is unknown or positive");
}

}  // namespace

void check_calibration(std::string_view bytes) {
    // The size of the input selects the lens model option, which most inputs leave unset.
    calibration_options options;
    if (const std::size_t choice = bytes.size() % 32;
        choice <= static_cast<std::size_t>(lens_model::fisheye624)) {
        options.model = static_cast<lens_model>(choice);
    }
    const std::optional<rig> parsed =
        read_as_file(bytes, [&](const std::string& file) { return read_rig(file, options); });
    if (!parsed) {
        return;
    }
    require(!parsed->cameras.empty(), "a rig has cameras");
    for (const rig_camera& entry : parsed->cameras) {
        require(&parsed->at(entry.name) == &entry, "a name finds its camera");
        require_valid_camera(entry.camera);
        if (entry.mount) {
            require_rigid(entry.mount->rotation(), entry.mount->position());
        }
        require(entry.depth_units_per_metre.value_or(1) > 0 &&
                    std::isfinite(entry.depth_units_per_metre.value_or(1)),
                "a depth unit is positive and finite");
        if (entry.rectified) {
            require_valid_camera(entry.rectified->camera);
            require_rigid(entry.rectified->rotation);
        }
    }
}

}  // namespace ferry::fuzz
