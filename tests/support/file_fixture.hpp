#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "common/temporary_directory.hpp"

namespace ferry::test {

/// A fixture that reads and writes files in a temporary directory.
class file_fixture {
public:
    [[nodiscard]] std::string path(std::string_view name = {}) const { return root_.path() / name; }

    /// Writes a file, and returns its path.
    // NOLINTNEXTLINE(modernize-use-nodiscard): callers often know the path.
    std::string write_file(std::string_view name, std::string_view bytes) const {
        std::ofstream{path(name), std::ios::binary} << bytes;
        return path(name);
    }

    [[nodiscard]] std::string read_file(std::string_view name) const {
        std::ostringstream bytes;
        bytes << std::ifstream{path(name), std::ios::binary}.rdbuf();
        return bytes.str();
    }

private:
    apps::temporary_directory root_;
};

}  // namespace ferry::test
