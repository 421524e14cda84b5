#pragma once

#include <string>

#include <ferry/error.hpp>

namespace ferry::apps {

/// Returns `parse()`. If that throws, prefixes the message with "--`option`: ".
auto prefix_errors_with_option(const std::string& option, const auto& parse) {
    try {
        return parse();
    } catch (const error& failure) {
        throw error{"--" + option + ": " + failure.what()};
    }
}

}  // namespace ferry::apps
