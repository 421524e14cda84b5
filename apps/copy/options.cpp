#include "copy/options.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include <boost/program_options/value_semantic.hpp>

#include <ferry/error.hpp>

#include "common/size.hpp"
#include "copy/results.hpp"
#include "io/image/write_image.hpp"

namespace ferry::apps {
namespace {

namespace po = boost::program_options;

/// Throws if `name` is not a valid value of --route.
route parse_route_option(const std::string& name) {
    const bool is_automatic = name == row_name::auto_host_memory || name == row_name::auto_region;
    return is_automatic ? route::automatic : parse_route(name);
}

}  // namespace

route copy_options::get_route(direction transfer_direction) const {
    const route via = routes.empty() ? route::automatic : parse_route_option(routes.front());
    const bool is_unsupported =
        transfer_direction == direction::down && via == route::copy_host_ptr;
    return is_unsupported ? route::automatic : via;
}

void add_options(po::options_description_easy_init add, copy_options& options) {
    add("size", po::value(&options.sizes)->value_name("WxH"),
        "resize each image, or measure noise of this size; may be repeated");
    add("route", po::value(&options.routes)->value_name("NAME"),
        "measure only this route, beside compute::copy; may be repeated. One of auto, "
        "auto-host-memory, auto-region, read-write, compute-copy, map, copy-host-ptr, "
        "use-host-ptr, pinned, staged");
    add("seconds", po::value(&options.budget_s)->value_name("S")->default_value(options.budget_s),
        "time to spend timing each size; more gives steadier figures");
    add("output,o", po::value(&options.output_file)->value_name("FILE"),
        "write the image after a round trip to the device");
    add("plot", po::value(&options.plot_file)->value_name("FILE"), "draw bandwidth against size");
    add("json", po::bool_switch(&options.json), "print JSON instead of tables");
}

std::vector<test_image> validate_and_load_images(const std::vector<std::string>& files,
                                                 const copy_options& options) {
    if (!std::isfinite(options.budget_s) || options.budget_s < 0) {
        throw error{std::format("--seconds must be finite and >= 0, got {}", options.budget_s)};
    }
    if (options.display && (options.json || !options.routes.empty() ||
                            !options.output_file.empty() || !options.plot_file.empty())) {
        throw error{"--display cannot be combined with --json, --route, --output or --plot"};
    }
    std::ranges::for_each(options.routes, parse_route_option);
    std::vector<cv::Size> sizes(options.sizes.size());
    std::ranges::transform(options.sizes, sizes.begin(), parse_size);
    if (options.display && files.empty() && sizes.empty()) {
        sizes = {{1920, 1080}, {3840, 2160}};
    }
    if (!options.output_file.empty() && (files.size() != 1 || sizes.size() > 1)) {
        throw error{
            std::format("--output needs exactly one image and at most one --size, got {} and {}",
                        files.size(), sizes.size())};
    }
    if (!options.plot_file.empty()) {
        require_writable_image(options.plot_file, CV_8UC3);
    }
    std::vector<test_image> images = load_test_images(files, sizes);
    if (!options.output_file.empty()) {
        require_writable_image(options.output_file, images.front().pixels.type());
    }
    return images;
}

}  // namespace ferry::apps
