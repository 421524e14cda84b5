#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace ferry::apps {

/// The names of numbered files, such as "frames/%06d.png".
class file_pattern {
public:
    /// Returns nothing unless the file name has "%d" or "%0Nd".
    [[nodiscard]] static std::optional<file_pattern> parse(const std::filesystem::path& name);

    [[nodiscard]] const std::filesystem::path& get_directory() const noexcept { return directory_; }
    [[nodiscard]] std::filesystem::path format_path(std::uint64_t index) const;
    /// True if some index gives `file_name`.
    [[nodiscard]] bool matches(const std::string& file_name) const;

private:
    std::filesystem::path directory_;
    std::string prefix_;
    std::string suffix_;
    int digit_count_ = 1;
};

}  // namespace ferry::apps
