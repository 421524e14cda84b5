#include "runtime/fail.hpp"

namespace ferry::detail {

void throw_formatted(std::string_view format_string, std::format_args arguments) {
    throw error{std::vformat(format_string, arguments)};
}

}  // namespace ferry::detail
