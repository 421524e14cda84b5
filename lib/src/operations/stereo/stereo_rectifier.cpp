#include <opencv2/core.hpp>

#include <ferry/stereo.hpp>
#include <ferry/warps.hpp>

#include "execution/copy_if_aliased.hpp"
#include "memory/mat_utilities.hpp"
#include "memory/overlap.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

const rig_camera& get_stereo_camera(const rig& stereo_rig, std::size_t index) {
    if (stereo_rig.cameras.size() != 2) {
        detail::fail("stereo_rig must have two cameras, got {}; {}", stereo_rig.cameras.size(),
                     stereo_rig.cameras.size() > 2 ? "select two with rig::at()"
                                                   : "read all of the rig's files together");
    }
    return stereo_rig.cameras[index];
}

/// Returns `rig_member` with the image `size`. Throws if neither has a size, or if they differ.
rig_camera apply_image_size(rig_camera rig_member, const std::optional<cv::Size>& size) {
    if (size) {
        rig_member.camera = rig_member.camera.for_size(*size);
    } else if (rig_member.camera.size().empty()) {
        detail::fail(
            "the calibration does not give the size of the camera '{}'; set "
            "stereo_options::size",
            rig_member.name);
    }
    return rig_member;
}

/// Returns the rectification that the calibration stores, if it aligns these two cameras. In a
/// larger rig, either may have been rectified against a third camera.
std::optional<stereo_rectification> find_stored_views(const rig_camera& first,
                                                      const rig_camera& second) {
    const std::optional<rectification>& first_view = first.get_stored_rectification();
    const std::optional<rectification>& second_view = second.get_stored_rectification();
    if (!first_view || !second_view || !first.mount || !second.mount) {
        return {};
    }
    const pose relative = first.mount->inverse() * *second.mount;
    const stereo_rectification views{*first_view, *second_view,
                                     first_view->rotation * relative.position(),
                                     relative.has_known_length_unit()};
    const double axial_length = std::max(std::abs(views.baseline[0]), std::abs(views.baseline[1]));
    const double rotation_error =
        cv::norm(views.first.rotation * relative.rotation() - views.second.rotation);
    // The tolerance of 0.02 rad accepts KITTI's color cameras, which are 0.5 degrees off their
    // stored baseline.
    const bool is_aligned =
        axial_length > std::cos(0.02) * cv::norm(views.baseline) && rotation_error < 1e-3;
    return is_aligned ? std::optional{views} : std::nullopt;
}

stereo_rectification select_views(const rig_camera& first, const rig_camera& second,
                                  const stereo_options& options) {
    const auto stored = options.common ? std::nullopt : find_stored_views(first, second);
    return stored ? *stored
                  : rectify_stereo(apply_image_size(first, options.size),
                                   apply_image_size(second, options.size), options.common);
}

plan make_view_plan(const device& device, const rig_camera& rig_member, const rectification& view,
                    const format& input_format, const stereo_options& options) {
    const camera source_camera = apply_image_size(rig_member, options.size).camera;
    pipeline steps = options.then;
    steps.insert(steps.begin(), rectify(source_camera, view, options.sampling));
    return {device, std::move(steps), input_format, source_camera.size()};
}

/// Validates the second image. This precedes the first plan's run, which may overwrite its source.
void require_second_image(const image_spec& expected, const format& actual_format,
                          cv::Size actual_size) {
    if (actual_format != expected.format || actual_size != expected.size) {
        detail::fail("the second image must be {}x{} {}, got {}x{} {}", expected.size.width,
                     expected.size.height, expected.format.name(), actual_size.width,
                     actual_size.height, actual_format.name());
    }
}

void require_separate_targets(bool is_overlapping) {
    if (is_overlapping) {
        detail::fail("first_target and second_target must not overlap");
    }
}

}  // namespace

stereo_rectifier::stereo_rectifier(const device& device, const rig_camera& first,
                                   const rig_camera& second, const format& input_format,
                                   const stereo_options& options)
    : views_{select_views(first, second, options)},
      plans_{make_view_plan(device, first, views_.first, input_format, options),
             make_view_plan(device, second, views_.second, input_format, options)} {}

stereo_rectifier::stereo_rectifier(const device& device, const rig& stereo_rig,
                                   const format& input_format, const stereo_options& options)
    : stereo_rectifier{device, get_stereo_camera(stereo_rig, 0), get_stereo_camera(stereo_rig, 1),
                       input_format, options} {}

stereo_rectification stereo_rectifier::geometry() const {
    const auto get_output_camera = [](const plan& view_plan) {
        const std::optional<camera> view = view_plan.output().camera;
        if (!view) {
            detail::fail(
                "stereo_options::then leaves the outputs without a camera; use only warps that "
                "keep it, such as resize(), letterbox() and crop()");
        }
        return *view;
    };
    return {{get_output_camera(plans_[0]), views_.first.rotation},
            {get_output_camera(plans_[1]), views_.second.rotation},
            views_.baseline,
            views_.has_known_length_unit};
}

void stereo_rectifier::run(const frame& first, const frame& second, const frame& first_target,
                           const frame& second_target) const {
    require_second_image(plans_[1].input(), second.format(), second.size());
    require_separate_targets(detail::share_pixels(first_target, second_target));
    const frame unaliased_second = detail::copy_if_aliased(second, {&first_target, 1});
    plans_[0].run(first, first_target);
    plans_[1].run(unaliased_second, second_target);
}

std::array<frame, 2> stereo_rectifier::run(const frame& first, const frame& second) const {
    return {plans_[0].run(first), plans_[1].run(second)};
}

void stereo_rectifier::run(const cv::Mat& first, const cv::Mat& second,
                           cv::OutputArray first_target, cv::OutputArray second_target) const {
    const image_spec expected = plans_[1].input();
    const cv::Size size = detail::get_image_size(second, expected.format);
    require_second_image(
        expected, expected.format,
        second.size() == expected.format.mat_size(expected.size) ? expected.size : size);
    const cv::Mat first_output = first_target.isMat() ? first_target.getMat() : cv::Mat{};
    require_separate_targets(
        first_target.getObj() == second_target.getObj() ||
        (second_target.isMat() && detail::share_pixels(first_output, second_target.getMat())));
    const std::less<> is_before;
    const bool overwrites_second = is_before(first_output.datastart, second.dataend) &&
                                   is_before(second.datastart, first_output.dataend);
    const cv::Mat unaliased_second = overwrites_second ? second.clone() : second;
    plans_[0].run(first, first_target);
    plans_[1].run(unaliased_second, second_target);
}

}  // namespace ferry
