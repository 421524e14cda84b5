#pragma once

#include <ferry/route.hpp>

#include "common/program.hpp"
#include "copy/test_images.hpp"

namespace ferry::apps {

struct copy_options {
    std::vector<std::string> sizes;
    std::vector<std::string> routes;
    std::string output_file;
    std::string plot_file;
    double budget_s = 0.25;
    bool display = false;
    bool json = false;

    /// Returns the route that --output uses: the first of `routes` if it supports that direction,
    /// otherwise the automatic one.
    [[nodiscard]] route get_route(direction transfer_direction) const;
};

void add_options(boost::program_options::options_description_easy_init add, copy_options& options);

/// Makes every check that needs no device, so that invalid arguments fail before any measurement.
[[nodiscard]] std::vector<test_image> validate_and_load_images(
    const std::vector<std::string>& files, const copy_options& options);

}  // namespace ferry::apps
