#include "run/option_values.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>

#include <ferry/detail/join.hpp>
#include <ferry/error.hpp>

#include "common/size.hpp"

namespace ferry::apps {
namespace {

[[noreturn]] void throw_parse_error(const std::string& text, const std::string& expected) {
    throw error{std::format("'{}' is not {}", text, expected)};
}

template <class Number>
Number parse_as(const std::string& text, const std::string& expected) {
    Number number{};
    if (!boost::conversion::try_lexical_convert(text, number) || !std::isfinite(number)) {
        throw_parse_error(text, expected);
    }
    return number;
}

}  // namespace

std::vector<std::string> split_and_trim(char separator, const std::string& text) {
    std::vector<std::string> parts;
    boost::split(parts, text, [separator](char character) { return character == separator; });
    for (std::string& part : parts) {
        boost::trim(part);
    }
    return parts;
}

double parse_number(const std::string& text) {
    return parse_as<double>(text, "a number, such as 1.5");
}

double parse_positive(const std::string& text) {
    const double number = parse_number(text);
    if (number <= 0) {
        throw error{std::format("'{}' must be positive", text)};
    }
    return number;
}

int parse_integer(const std::string& text) {
    return parse_as<int>(text, "an integer");
}

std::vector<double> parse_numbers(const std::string& text) {
    const std::vector<std::string> parts = split_and_trim(',', text);
    std::vector<double> numbers(parts.size());
    std::ranges::transform(parts, numbers.begin(), parse_number);
    return numbers;
}

channel_values parse_channels(const std::string& text) {
    const std::vector<double> values = parse_numbers(text);
    switch (values.size()) {
    case 1: return values[0];
    case 3: return {values[0], values[1], values[2]};
    case 4: return cv::Scalar{values[0], values[1], values[2], values[3]};
    default: throw_parse_error(text, "one, three or four numbers, such as 0.5 or 0.5,0.4,0.3");
    }
}

bayer_values parse_bayer_values(const std::string& text) {
    const std::vector<double> values = parse_numbers(text);
    switch (values.size()) {
    case 1: return values[0];
    case 3: return {values[0], values[1], values[2]};
    case 4: return {values[0], values[1], values[2], values[3]};
    default: throw_parse_error(text, "one number, or R,G,B or R,Gr,Gb,B");
    }
}

value_range parse_range(const std::string& text) {
    const std::vector<std::string> parts = split_and_trim(':', text);
    if (parts.size() != 2) {
        throw_parse_error(text, "a range: expected LOW:HIGH, such as 0:4096");
    }
    return {parse_number(parts[0]), parse_number(parts[1])};
}

cv::Rect parse_rectangle(const std::string& text) {
    const std::vector<std::string> parts = split_and_trim('+', text);
    if (parts.size() != 3) {
        throw_parse_error(text, "a rectangle: expected WxH+X+Y, such as 640x480+10+0");
    }
    return {cv::Point{parse_integer(parts[1]), parse_integer(parts[2])}, parse_size(parts[0])};
}

image_spec parse_image_spec(const std::string& text) {
    const std::vector<std::string> parts = split_and_trim(':', text);
    if (parts.size() != 2) {
        throw_parse_error(text, "a format and size: expected FORMAT:WxH, such as nv12:1920x1080");
    }
    image_spec spec{format::named(parts[0]), parse_size(parts[1])};
    spec.format.require_size(spec.size);
    return spec;
}

std::size_t parse_choice(const std::string& text, const std::vector<std::string>& names) {
    std::string normalized = boost::to_lower_copy(text);
    std::ranges::replace(normalized, '_', '-');
    const auto match = std::ranges::find(names, normalized);
    if (match == names.end()) {
        throw_parse_error(text, std::format("one of {}", detail::join(names, ", ")));
    }
    return match - names.begin();
}

interpolation parse_interpolation(const std::string& text) {
    using enum interpolation;
    return std::array{nearest, linear, cubic, area, lanczos}.at(
        parse_choice(text, {"nearest", "linear", "cubic", "area", "lanczos"}));
}

border parse_border(const std::string& text) {
    using enum border;
    return std::array{constant, replicate, reflect, reflect_101}.at(
        parse_choice(text, {"constant", "replicate", "reflect", "reflect-101"}));
}

}  // namespace ferry::apps
