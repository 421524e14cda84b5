#include "run/step_options.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/program_options/value_semantic.hpp>

#include <ferry/depth.hpp>
#include <ferry/plan.hpp>
#include <ferry/point_steps.hpp>
#include <ferry/preprocessor.hpp>
#include <ferry/statistics.hpp>
#include <ferry/stencils.hpp>
#include <ferry/warps.hpp>

#include "common/size.hpp"
#include "io/image/read_image.hpp"
#include "run/calibrated_steps.hpp"
#include "run/image_output.hpp"
#include "run/option_error.hpp"
#include "run/option_values.hpp"

namespace ferry::apps {
namespace {

/// An option's value, with the settings of the whole run.
struct step_arguments : step_context {
    std::string value;
};

step make_letterbox_step(const step_arguments& arguments) {
    const cv::Size size = parse_size(arguments.value);
    const auto make_letterbox = [size, options = arguments.sampling](const channel_values& fill) {
        return letterbox(size, fill, options.interpolation, options.antialias);
    };
    if (arguments.has_explicit_fill) {
        return make_letterbox(arguments.sampling.fill);
    }
    // Detectors are trained with gray 114, which is scaled to the depth of the step's input.
    return {"letterbox", [make_letterbox](const image_spec& input) {
                constexpr double gray = 114;
                switch (input.format.depth) {
                case CV_8U: return make_letterbox(gray).fit(input);
                case CV_16U: return make_letterbox(gray * 257).fit(input);
                default: return make_letterbox(gray / 255).fit(input);
                }
            }};
}

step make_flip_step(const step_arguments& arguments) {
    switch (parse_choice(arguments.value, {"horizontal", "vertical", "both"})) {
    case 0: return flip(flip_axis::horizontal);
    case 1: return flip(flip_axis::vertical);
    default: return rotate(180);
    }
}

step make_matrix_warp_step(const step_arguments& arguments) {
    const std::vector<double> numbers = parse_numbers(arguments.value);
    switch (numbers.size()) {
    case 6: return affine(cv::Matx23d{numbers.data()}, {}, arguments.sampling);
    case 9: return perspective(cv::Matx33d{numbers.data()}, {}, arguments.sampling);
    default: throw error{std::format("a matrix has 6 or 9 numbers, not {}", numbers.size())};
    }
}

step make_normalize_step(const step_arguments& arguments) {
    if (boost::iequals(arguments.value, "imagenet")) {
        return normalize_imagenet();
    }
    const std::vector<std::string> lists = split_and_trim('/', arguments.value);
    if (lists.size() != 2) {
        throw error{"expected imagenet or MEAN/DEVIATION, such as 0.5/0.25 or 0.5,0.4,0.3/1,1,2"};
    }
    return normalize(parse_channels(lists[0]), parse_channels(lists[1]));
}

/// The separator is a colon, since a slash would make "1/255" a gain and an offset.
step make_scale_step(const step_arguments& arguments) {
    const std::vector<std::string> lists = split_and_trim(':', arguments.value);
    if (lists.size() > 2) {
        throw error{"expected GAIN or GAIN:OFFSET, such as 2:-1"};
    }
    return scale(parse_channels(lists[0]), lists.size() == 2 ? parse_channels(lists[1]) : 0.0);
}

step make_quantize_step(const step_arguments& arguments) {
    const std::vector<std::string> parts = split_and_trim(':', arguments.value);
    if (parts.size() > 2 || arguments.value.contains(',')) {
        throw error{"expected SCALE or SCALE:ZERO_POINT, such as 0.0187:-14"};
    }
    return quantize(parse_number(parts[0]), parts.size() == 2 ? parse_integer(parts[1]) : 0);
}

step make_color_matrix_step(const step_arguments& arguments) {
    const std::vector<double> numbers = parse_numbers(arguments.value);
    if (numbers.size() != 9) {
        throw error{std::format("a color matrix has 9 numbers, not {}", numbers.size())};
    }
    return colour_matrix(cv::Matx33d{numbers.data()});
}

step make_black_level_step(const step_arguments& arguments) {
    const std::vector<std::string> parts = split_and_trim(':', arguments.value);
    if (parts.size() > 2) {
        throw error{"expected LEVEL or LEVEL:SATURATION, such as 256:4000"};
    }
    return black_level(parse_bayer_values(parts[0]),
                       parts.size() == 2 ? std::optional{parse_number(parts[1])} : std::nullopt);
}

/// The red, green, blue and alpha of an image with four channels are the gains of R, Gr, Gb and B.
step make_lens_shading_step(const step_arguments& arguments) {
    const decoded_image gains = read_image(arguments.value, {.keep_stored_values = true});
    if (gains.pixels.depth() != CV_32F) {
        throw error{"expected an image of 32-bit floats, such as TIFF or PFM, got " +
                    gains.format.name()};
    }
    return lens_shading(gains.pixels.channels() > 1 ? to_opencv_order(gains.pixels, layout::rgb)
                                                    : gains.pixels);
}

template <step (*Stencil)(int, const sampling&)>
step make_stencil_step(const step_arguments& arguments) {
    return Stencil(parse_integer(arguments.value), arguments.sampling);
}

struct step_option {
    const char* name;
    std::string_view value_name;  ///< Empty for a switch.
    const char* help;
    /// Exactly one of the three is set.
    step (*make)(const step_arguments&);
    step_factory (*make_factory)(const step_arguments&) = nullptr;
    pipeline (*make_pipeline)(const step_arguments&) = nullptr;
};

void append_step_factories(const step_option& option, const step_arguments& arguments,
                           std::vector<step_factory>& factories) {
    if (option.make_factory != nullptr) {
        factories.push_back(option.make_factory(arguments));
        return;
    }
    for (const step& fixed : option.make != nullptr ? pipeline{option.make(arguments)}
                                                    : option.make_pipeline(arguments)) {
        factories.emplace_back(
            [fixed](const video::orientation& /*orientation*/) { return fixed; });
    }
}

constexpr auto step_table = std::to_array<step_option>({
    {"black-level", "LEVEL[:SATURATION]", "raw step: stretch these codes to black and white",
     make_black_level_step},
    {"lens-shading", "FILE", "raw step: multiply by a grid of gains, from a float image",
     make_lens_shading_step},
    {"white-balance", "R,G,B", "raw step: multiply the colors, and keep highlights neutral",
     [](const step_arguments& arguments) {
         return white_balance(parse_bayer_values(arguments.value));
     }},
    {"demosaic", "METHOD", "raw step: bilinear (the default), malvar or menon",
     [](const step_arguments& arguments) {
         return demosaic(static_cast<demosaic_method>(
             parse_choice(arguments.value, {"bilinear", "malvar", "menon"})));
     }},
    {"preprocessor", "FILE", "steps: what a model's preprocessor_config.json describes", nullptr,
     nullptr, [](const step_arguments& arguments) { return read_preprocessor(arguments.value); }},
    {"undistort", "FILE", "step: remove a calibrated lens's distortion", nullptr,
     [](const step_arguments& arguments) {
         return make_undistort_factory(arguments.value, arguments.calibration, arguments.sampling,
                                       arguments.view);
     }},
    {"rectify", "FILE[,FILE]", "step: rectify one camera of a stereo pair", nullptr,
     [](const step_arguments& arguments) {
         return make_rectify_factory(arguments.value, arguments.calibration, arguments.sampling,
                                     arguments.view);
     }},
    {"resize", "WxH", "step: stretch to this size",
     [](const step_arguments& arguments) {
         return resize(parse_size(arguments.value), arguments.sampling);
     }},
    {"resize-shorter-side", "N", "step: resize, and keep the aspect ratio",
     [](const step_arguments& arguments) {
         return resize_shorter_side(parse_integer(arguments.value), arguments.sampling);
     }},
    {"letterbox", "WxH", "step: fit into this size, and pad with 114 or --fill",
     make_letterbox_step},
    {"crop", "WxH+X+Y", "step: cut out a rectangle",
     [](const step_arguments& arguments) { return crop(parse_rectangle(arguments.value)); }},
    {"crop-center", "WxH", "step: cut out the center",
     [](const step_arguments& arguments) {
         return crop_center(parse_size(arguments.value), arguments.sampling.fill);
     }},
    {"pad-to-multiple", "N", "step: pad the right and the bottom with --fill",
     [](const step_arguments& arguments) {
         return pad_to_multiple(parse_integer(arguments.value), arguments.sampling.fill);
     }},
    {"flip", "AXIS", "step: mirror; horizontal, vertical or both", make_flip_step},
    {"rotate", "DEGREES", "step: rotate clockwise, onto an image large enough for the result",
     [](const step_arguments& arguments) {
         return rotate(parse_number(arguments.value), arguments.sampling);
     }},
    {"warp", "A,B,C,D,E,F[,G,H,I]", "step: a matrix from source to destination, by rows",
     make_matrix_warp_step},
    {"to", "FORMAT", "step: convert, such as to mono8, bgr16, rgb32f, hsv8, lab32f or nv12",
     [](const step_arguments& arguments) {
         return convert(format::named(arguments.value), arguments.units_per_metre);
     }},
    {"normalize", "MEAN/DEVIATION", "step: of floats; lists by channel, or just imagenet",
     make_normalize_step},
    {"planar", "", "step: store one plane per channel, for .npy",
     [](const step_arguments& /*arguments*/) { return planar(); }},
    {"scale", "GAIN[:OFFSET]", "step: value * gain + offset", make_scale_step},
    {"clamp", "LOW:HIGH", "step: limit the values",
     [](const step_arguments& arguments) {
         const auto [low, high] = parse_range(arguments.value);
         return ferry::clamp(low, high);
     }},
    {"quantize", "SCALE[:ZERO_POINT]", "step: floats to signed bytes, for .npy",
     make_quantize_step},
    {"color-matrix", "A,B,C,D,E,F,G,H,I", "step: mix the channels, in their order; by rows",
     make_color_matrix_step},
    {"linear-to-srgb", "", "step: apply sRGB's transfer curve",
     [](const step_arguments& /*arguments*/) { return linear_to_srgb(); }},
    {"srgb-to-linear", "", "step: invert sRGB's transfer curve",
     [](const step_arguments& /*arguments*/) { return srgb_to_linear(); }},
    {"depth-range", "LOW:HIGH", "step: with --depth, mark depths outside these metres as missing",
     [](const step_arguments& arguments) {
         const auto [low, high] = parse_range(arguments.value);
         return depth_range(low, high, arguments.units_per_metre.value_or(1000));
     }},
    {"gamma", "EXPONENT", "step: raise to a power, keeping white; below 1 brightens",
     [](const step_arguments& arguments) {
         return ferry::gamma_curve(parse_number(arguments.value));
     }},
    {"threshold", "LEVEL", "step: white above the level, else black",
     [](const step_arguments& arguments) { return threshold(parse_channels(arguments.value)); }},
    {"equalize", "", "step: spread the brightness evenly from black to white",
     [](const step_arguments& arguments) {
         return make_masked_step("equalize", arguments.mask, equalize);
     }},
    {"grey-world", "", "step: balance the colours, so that their means agree",
     [](const step_arguments& arguments) {
         return make_masked_step("grey_world", arguments.mask, grey_world);
     }},
    {"blur", "SIGMA", "step: a Gaussian",
     [](const step_arguments& arguments) {
         return gaussian(parse_number(arguments.value), arguments.sampling);
     }},
    {"box", "N", "step: the mean of a square of odd width", make_stencil_step<box>},
    {"median", "N", "step: the median of a square of width 3 or 5", make_stencil_step<median>},
    {"erode", "N", "step: the minimum of a square of odd width", make_stencil_step<erode>},
    {"dilate", "N", "step: the maximum of a square of odd width", make_stencil_step<dilate>},
    {"sobel", "", "step: the gradient's magnitude",
     [](const step_arguments& arguments) {
         return sobel(gradient::magnitude, arguments.sampling);
     }},
});

}  // namespace

void add_step_options(boost::program_options::options_description_easy_init add) {
    for (const step_option& option : step_table) {
        auto* values = boost::program_options::value<std::vector<std::string>>();
        add(option.name,
            option.value_name.empty() ? values->zero_tokens()
                                      : values->value_name(std::string{option.value_name}),
            option.help);
    }
}

bool has_nonlinear_step(std::span<const parsed_option> options) {
    constexpr std::array names{"clamp",     "equalize",     "gamma",    "linear-to-srgb",
                               "normalize", "preprocessor", "quantize", "srgb-to-linear",
                               "threshold", "white-balance"};
    return std::ranges::any_of(options, [&](const parsed_option& parsed) {
        return std::ranges::contains(names, parsed.name) ||
               (parsed.name == "scale" && parsed.value.contains(':'));
    });
}

bool ends_with_yuv_conversion(std::span<const parsed_option> options) {
    for (const parsed_option& parsed : options | std::views::reverse) {
        if (std::ranges::contains(step_table, parsed.name, &step_option::name)) {
            return parsed.name == "to" && format::named(parsed.value).is_yuv();
        }
    }
    return false;
}

pipeline_factory parse_step_options(std::span<const parsed_option> options,
                                    const step_context& context) {
    std::vector<step_factory> steps;
    for (const parsed_option& parsed : options) {
        for (const step_option& option : step_table) {
            if (parsed.name == option.name) {
                // A plan checks this limit too, but only after every step has read its files.
                if (steps.size() >= max_pipeline_steps) {
                    throw error{std::format("expected at most {} steps", max_pipeline_steps)};
                }
                prefix_errors_with_option(parsed.name, [&] {
                    append_step_factories(option, {context, parsed.value}, steps);
                });
            }
        }
    }
    return [steps](const video::orientation& orientation) {
        pipeline result;
        for (const step_factory& make_step : steps) {
            result.push_back(make_step(orientation));
        }
        return result;
    };
}

}  // namespace ferry::apps
