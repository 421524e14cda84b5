#include "execution/host_images.hpp"

#include "memory/format_traits.hpp"
#include "memory/mat_utilities.hpp"
#include "memory/storage.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

std::string format_shape(std::span<const int> extents) {
    std::string text;
    for (const int extent : extents) {
        text += std::format("{}{}", text.empty() ? "" : "x", extent);
    }
    return text;
}

}  // namespace

frame remove_padding(const frame& stacked, const image_spec& spec) {
    return stacked.size() == get_padded_size(spec.format, spec.size)
               ? frame_internals::remove_padding(stacked, spec.size)
               : stacked;
}

cv::Mat prepare_host_target(cv::OutputArray target, const image_spec& spec) {
    const cv::Size mat_size = spec.format.mat_size(spec.size);
    const int mat_type = spec.format.mat_type();
    if (!target.isMat() || target.dims() <= 2) {
        return prepare_output(target, mat_size, mat_type);
    }
    const cv::Mat blob = target.getMat();
    const auto squeeze = [](std::vector<int> extents) {
        std::erase(extents, 1);
        return extents;
    };
    std::vector<int> actual_shape{blob.size.p, blob.size.p + blob.dims};
    actual_shape.push_back(blob.channels());
    const auto [width, height] = spec.size;
    const std::vector<int> expected_shape =
        spec.format.planar ? std::vector{spec.format.channels(), height, width}
                           : std::vector{mat_size.height, width, CV_MAT_CN(mat_type)};
    if (blob.depth() != spec.format.depth || squeeze(actual_shape) != squeeze(expected_shape)) {
        fail("target is a {} {} blob, expected {} {} for one {} image",
             format_shape(squeeze(actual_shape)), cv::depthToString(blob.depth()),
             format_shape(squeeze(expected_shape)), cv::depthToString(spec.format.depth),
             spec.format.name());
    }
    if (!blob.isContinuous()) {
        fail("target is a blob with gaps between its elements, expected a continuous one");
    }
    return {mat_size, mat_type, blob.data};
}

}  // namespace ferry::detail
