#pragma once

#include <format>
#include <string_view>

#include <ferry/error.hpp>

namespace ferry::detail {

/// Implements fail(). It is not inline, since `std::vformat` adds seconds of compile time to each
/// file that calls it.
[[noreturn]] void throw_formatted(std::string_view format_string, std::format_args arguments);

/// Throws a `ferry::error` whose message is `std::format(format_string, arguments...)`.
template <class... Arguments>
[[noreturn]] void fail(std::format_string<Arguments...> format_string, Arguments&&... arguments) {
    throw_formatted(format_string.get(), std::make_format_args(arguments...));
}

}  // namespace ferry::detail
