#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace ferry::apps {

/// Creates a private directory, and removes it with its contents on destruction.
class temporary_directory {
public:
    temporary_directory() : name_{std::filesystem::temp_directory_path() / "ferry-XXXXXX"} {
        if (mkdtemp(name_.data()) == nullptr) {
            throw std::system_error{errno, std::generic_category(), "cannot create " + name_};
        }
    }
    temporary_directory(const temporary_directory&) = delete;
    temporary_directory& operator=(const temporary_directory&) = delete;
    ~temporary_directory() {
        std::error_code ignored;
        std::filesystem::remove_all(name_, ignored);
    }

    [[nodiscard]] std::filesystem::path path() const { return name_; }

private:
    std::string name_;
};

}  // namespace ferry::apps
