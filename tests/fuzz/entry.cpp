#include <cstdint>
#include <map>

#include "fuzz/target.hpp"

/// One program holds all targets, and the variable FERRY_FUZZ_TARGET chooses among them.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace ferry::fuzz;
    static const auto check = [] {
        const std::map<std::string_view, void (*)(std::string_view)> targets{
            {"calibration", check_calibration},
            {"image", check_image},
            {"steps", check_steps},
            {"trajectory", check_trajectory}};
        const char* const name = std::getenv("FERRY_FUZZ_TARGET");
        require(name != nullptr && targets.contains(name), "FERRY_FUZZ_TARGET names a target");
        return targets.at(name);
    }();
    check({reinterpret_cast<const char*>(data), size});
    return 0;
}
