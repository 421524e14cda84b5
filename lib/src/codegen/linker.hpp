#pragma once

// Assembles a program from the OpenCL C definitions that its kernels use, and no others.

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ferry::detail {

/// A line that makes the compiler count the lines of the whole program again, after a `#line`.
inline constexpr std::string_view resume_line_numbers = "#line FERRY_RESUME\n";

/// A set of named definitions: functions, types, constants and macros.
class source_module {
public:
    /// A definition in this module replaces one of the same name in `base`, which must outlive it.
    explicit source_module(const source_module* base = nullptr) : base_{base} {}
    source_module(const source_module&) = delete;
    source_module& operator=(const source_module&) = delete;

    /// Adds the definitions in `source`. Blank lines outside braces and `#if` separate them, and
    /// each declares its names at the start of a line.
    void add_source(std::string_view source);

    /// Adds `text` as the definition of `name`, without parsing its declarations.
    void add_definition(std::string_view name, std::string text);

    /// Returns the definitions of `roots`, each preceded by those that it refers to.
    [[nodiscard]] std::string link(std::span<const std::string> roots) const;

private:
    struct definition {
        std::string text;
        std::vector<std::string_view> identifiers;  // Views of `text`.
    };

    const definition& store_definition(std::string text);
    [[nodiscard]] const definition* find_definition(std::string_view name) const;
    void append_definition(std::string_view name, std::vector<const definition*>& visited,
                           std::string& program) const;

    const source_module* base_;
    std::deque<definition> definitions_;
    std::unordered_map<std::string, const definition*> symbols_;
};

}  // namespace ferry::detail
