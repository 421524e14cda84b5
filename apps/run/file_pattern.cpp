#include "run/file_pattern.hpp"

#include <algorithm>
#include <charconv>
#include <format>

namespace ferry::apps {

std::optional<file_pattern> file_pattern::parse(const std::filesystem::path& name) {
    const std::string text = name.filename();
    for (auto start = text.find('%'); start != std::string::npos;
         start = text.find('%', start + 1)) {
        std::uint8_t digit_count = 1;
        const char* end = std::from_chars(&text[start + 1], &text[text.size()], digit_count).ptr;
        if (*end == 'd') {
            file_pattern pattern;
            pattern.directory_ = name.has_parent_path() ? name.parent_path() : ".";
            pattern.prefix_ = text.substr(0, start);
            pattern.suffix_ = end + 1;
            pattern.digit_count_ = std::max<int>(digit_count, 1);
            return pattern;
        }
    }
    return std::nullopt;
}

std::filesystem::path file_pattern::format_path(std::uint64_t index) const {
    return directory_ / std::format("{}{:0{}}{}", prefix_, index, digit_count_, suffix_);
}

bool file_pattern::matches(const std::string& file_name) const {
    if (!file_name.starts_with(prefix_) || !file_name.ends_with(suffix_) ||
        file_name.size() <= prefix_.size() + suffix_.size()) {
        return false;
    }
    std::uint64_t index = 0;
    std::from_chars(&file_name[prefix_.size()], &file_name[file_name.size() - suffix_.size()],
                    index);
    return format_path(index).filename() == file_name;
}

}  // namespace ferry::apps
