#pragma once

#include <filesystem>
#include <string>

#include <ferry/error.hpp>

namespace ferry::apps {

/// An error whose message is "`file`: `cause`".
class file_error : public error {
public:
    file_error(const std::filesystem::path& file, const std::string& cause)
        : error{file.string() + ": " + cause} {}
};

}  // namespace ferry::apps
