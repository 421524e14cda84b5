#include "runtime/pocl_cache.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <boost/compute/system.hpp>
#include <unistd.h>

#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

namespace fs = std::filesystem;

/// Returns the cache directory, from the same environment variables that PoCL reads.
fs::path get_pocl_cache_directory() {
    if (const char* directory = std::getenv("POCL_CACHE_DIR")) {
        return directory;
    }
    if (const char* root = std::getenv("XDG_CACHE_HOME"); root != nullptr && *root != '\0') {
        return fs::path{root} / "pocl/kcache";
    }
    const char* home = std::getenv("HOME");
    return home != nullptr ? fs::path{home} / ".cache/pocl/kcache" : "/tmp/pocl/kcache";
}

}  // namespace

void require_writable_pocl_cache() {
    if (std::ranges::none_of(boost::compute::system::platforms(), [](const auto& platform) {
            return platform.name() == "Portable Computing Language";
        })) {
        return;
    }
    const fs::path directory = get_pocl_cache_directory();
    std::error_code status;
    fs::create_directories(directory, status);
    if (!status && ::access(directory.c_str(), W_OK | X_OK) != 0) {
        status = {errno, std::generic_category()};
    }
    if (status) {
        fail(
            "PoCL cannot write its kernel cache {}: {}; set POCL_CACHE_DIR to a writable directory",
            directory.string(), status.message());
    }
}

}  // namespace ferry::detail
