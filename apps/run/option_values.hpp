#pragma once

#include <string>
#include <vector>

#include <ferry/raw.hpp>
#include <ferry/statistics.hpp>

// Parsers of option values. Each consumes all of `text`, or throws an error with the expected form.

namespace ferry::apps {

/// Splits `text` at each `separator`, and trims the whitespace around each part.
[[nodiscard]] std::vector<std::string> split_and_trim(char separator, const std::string& text);

[[nodiscard]] double parse_number(const std::string& text);
[[nodiscard]] double parse_positive(const std::string& text);
[[nodiscard]] int parse_integer(const std::string& text);

/// Parses a list such as "1,0.5,-2e3".
[[nodiscard]] std::vector<double> parse_numbers(const std::string& text);

/// Parses one number for all color channels, three numbers, or four including alpha.
[[nodiscard]] channel_values parse_channels(const std::string& text);

/// Parses one number for all sites, or "R,G,B" or "R,Gr,Gb,B".
[[nodiscard]] bayer_values parse_bayer_values(const std::string& text);

/// Parses "LOW:HIGH".
[[nodiscard]] value_range parse_range(const std::string& text);

/// Parses "WxH+X+Y".
[[nodiscard]] cv::Rect parse_rectangle(const std::string& text);

/// Parses "FORMAT:WxH".
[[nodiscard]] image_spec parse_image_spec(const std::string& text);

/// Returns the index of `text` in `names`, ignoring case and treating "_" as "-".
[[nodiscard]] std::size_t parse_choice(const std::string& text,
                                       const std::vector<std::string>& names);

[[nodiscard]] interpolation parse_interpolation(const std::string& text);
[[nodiscard]] border parse_border(const std::string& text);

}  // namespace ferry::apps
