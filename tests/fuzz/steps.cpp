#include <algorithm>

#include <ferry/plan.hpp>

#include "fuzz/target.hpp"
#include "run/option_values.hpp"
#include "run/step_options.hpp"

namespace ferry::fuzz {
namespace {

/// Lines of "name=value". No input may choose a file to open, so calibrated steps are left out.
std::vector<apps::parsed_option> parse_option_lines(std::string_view bytes) {
    std::vector<apps::parsed_option> options;
    for (const std::string& line : apps::split_and_trim('\n', std::string{bytes})) {
        const std::vector<std::string> parts = apps::split_and_trim('=', line);
        if (parts.front() != "undistort" && parts.front() != "rectify") {
            options.push_back({parts.front(), parts.back()});
        }
    }
    return options;
}

void apply_setting(const apps::parsed_option& option, apps::step_context& context,
                   image_spec& image) {
    if (option.name == "raw") {
        image = apps::parse_image_spec(option.value);
    } else if (option.name == "interpolation") {
        context.sampling.interpolation = apps::parse_interpolation(option.value);
    } else if (option.name == "border") {
        context.sampling.border = apps::parse_border(option.value);
    } else if (option.name == "fill") {
        context.sampling.fill = apps::parse_channels(option.value);
        context.has_explicit_fill = true;
    }
}

void require_runnable(const stage& fitted) {
    require(!fitted.output.size.empty(), "a result has pixels");
    require(cv::checkRange(fitted.fill) && cv::checkRange(fitted.table),
            "fills and tables are finite");
    for (const parameter& entry : fitted.parameters) {
        require(cv::checkRange(entry.values), "parameters are finite");
    }
}

}  // namespace

void check_steps(std::string_view bytes) {
    const std::vector<apps::parsed_option> options = parse_option_lines(bytes);
    try {
        apps::step_context context;
        image_spec image{format::bgr8, {640, 480}};
        for (const apps::parsed_option& option : options) {
            apply_setting(option, context, image);
        }
        for (const step& entry : apps::parse_step_options(options, context)({})) {
            for (const stage& fitted : entry.fit(image)) {
                require_runnable(fitted);
                image = fitted.output;
            }
            if (std::max(image.size.width, image.size.height) > max_side) {
                return;  // As a plan would.
            }
        }
    } catch (const error& failure) {
        require(*failure.what() != '\0', "errors name a cause");
    }
}

}  // namespace ferry::fuzz
