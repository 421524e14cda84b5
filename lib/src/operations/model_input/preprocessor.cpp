// read_preprocessor(), with the reader of timm's configurations.

#include <algorithm>

#include <ferry/point_steps.hpp>
#include <ferry/preprocessor.hpp>
#include <ferry/warps.hpp>

#include "calibration/parsers.hpp"
#include "calibration/text.hpp"
#include "operations/model_input/preprocessing.hpp"

namespace ferry {
namespace detail {

int read_side(const document_node& value) {
    const double side = value.get_number();
    if (side < 1 || side > max_side || side != std::floor(side)) {
        fail("{}: expected an integer from 1 to {}, got {}", value.key, max_side, side);
    }
    return static_cast<int>(side);
}

double read_crop_fraction(const document_node& value) {
    const double fraction = value.get_number();
    if (fraction < 0.01 || fraction > 2) {
        fail("{}: expected a number from 0.01 to 2, got {}", value.key, fraction);
    }
    return fraction;
}

cv::Vec3d read_color(const document_node& value, bool is_deviation) {
    const std::vector<double> numbers =
        value.is_list ? value.get_numbers(3) : std::vector(3, value.get_number());
    if (is_deviation && std::ranges::min(numbers) <= 0) {
        fail("{}: expected positive numbers, got {}", value.key, std::ranges::min(numbers));
    }
    return cv::Vec3d{numbers.data()};
}

}  // namespace detail

namespace {

using detail::document_node;
using detail::fail;
using detail::preprocessing;

interpolation read_timm_interpolation(const document_node& name) {
    for (const auto& [text, method] : {std::pair{"nearest", interpolation::nearest},
                                       {"bilinear", interpolation::linear},
                                       {"bicubic", interpolation::cubic},
                                       {"lanczos", interpolation::lanczos}}) {
        if (name.text == text) {
            return method;
        }
    }
    fail("{}: '{}' is not supported, expected nearest, bilinear, bicubic or lanczos", name.key,
         name.text);
}

/// Reads the keys that timm's create_transform() uses for evaluation. The others describe weights.
preprocessing read_timm_config(const document_node& config) {
    const document_node& input_size = config.at({"input_size"});
    if (input_size.get_numbers(3).front() != 3 || input_size.children.size() != 3) {
        fail("input_size: only a list of 3 channels, a height and a width is supported");
    }
    const auto read_axis = [&](int axis) {
        return detail::read_side({"input_size", input_size.children[axis].text});
    };
    const cv::Size size{read_axis(2), read_axis(1)};
    const document_node* const crop_fraction = config.find({"crop_pct"});
    const double fraction =
        crop_fraction != nullptr ? detail::read_crop_fraction(*crop_fraction) : 0.875;
    const cv::Size resized{cvFloor(size.width / fraction), cvFloor(size.height / fraction)};
    const sampling options{.interpolation = read_timm_interpolation(config.at({"interpolation"})),
                           .antialias = true};
    const document_node* const mode = config.find({"crop_mode"});
    const std::string mode_name = mode != nullptr && !mode->text.empty() ? mode->text : "center";
    if (mode_name != "squash" && (mode_name != "center" || size.width != size.height)) {
        fail(
            "crop_mode: '{}' is not supported, expected squash, or center with a square input_size",
            mode_name);
    }
    return {.geometry = {mode_name == "squash" ? resize(resized, options)
                                               : resize_shorter_side(resized.width, options),
                         crop_center(size)},
            .mean = detail::read_color(config.at({"mean"})),
            .deviation = detail::read_color(config.at({"std"}), true)};
}

/// Like Pillow's conversion to RGB, it drops alpha before any resampling would weight by it.
step make_alpha_removal() {
    return {"convert", [](const image_spec& input) {
                return input.format.channels() == 4
                           ? convert({layout::rgb, input.format.depth}).fit(input)
                           : std::vector<stage>{};
            }};
}

pipeline make_pipeline(const preprocessing& config) {
    const cv::Vec3d mean = config.mean / config.white_level;
    const cv::Vec3d deviation = config.deviation / config.white_level;
    pipeline steps = config.geometry;
    steps.insert(steps.begin(), make_alpha_removal());
    // The libraries resize bytes, which saturate where a cubic filter overshoots.
    steps.insert(steps.end(), {convert(format::rgb32f), clamp(0, 1),
                               normalize({mean[0], mean[1], mean[2]},
                                         {deviation[0], deviation[1], deviation[2]}),
                               planar()});
    return steps;
}

}  // namespace

pipeline read_preprocessor(const std::filesystem::path& file) {
    return detail::with_error_context(file.string(), [&] {
        const std::string text = detail::decode_text(detail::read_bytes(file));
        if (text.size() > detail::max_document_mib << 20) {
            fail("the file is larger than {} MiB", detail::max_document_mib);
        }
        const document_node document = detail::parse_json(text);
        if (document.is_list || document.children.empty()) {
            fail("expected a JSON object with the settings of an image processor");
        }
        const document_node* const timm_config = document.find({"pretrained_cfg"});
        return make_pipeline(timm_config != nullptr ? read_timm_config(*timm_config)
                                                    : detail::read_transformers_config(document));
    });
}

}  // namespace ferry
