#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>

#include <ferry/detail/join.hpp>
#include <ferry/route.hpp>

#include "runtime/fail.hpp"

namespace ferry {
namespace {

constexpr std::array<std::string_view, 8> route_names{"auto",   "read-write",    "compute-copy",
                                                      "map",    "copy-host-ptr", "use-host-ptr",
                                                      "pinned", "staged"};

}  // namespace

std::string_view to_string(ferry::direction direction) noexcept {
    return direction == direction::up ? "up" : "down";
}

std::string_view to_string(route method) noexcept {
    return route_names[static_cast<std::size_t>(method)];
}

route parse_route(std::string_view name) {
    const auto* const match = std::ranges::find_if(
        route_names, [&](std::string_view route_name) { return boost::iequals(route_name, name); });
    if (match == route_names.end()) {
        detail::fail("unknown route '{}'; expected one of {}", name,
                     detail::join(route_names, ", "));
    }
    return static_cast<route>(match - route_names.begin());
}

std::vector<route> get_routes(ferry::direction direction) {
    std::vector<route> methods;
    for (std::size_t index = 1; index < route_names.size(); ++index) {
        methods.push_back(static_cast<route>(index));
    }
    if (direction == direction::down) {
        std::erase(methods, route::copy_host_ptr);
    }
    return methods;
}

}  // namespace ferry
