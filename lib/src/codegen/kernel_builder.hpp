#pragma once

#include <format>

#include "codegen/kernel_code.hpp"
#include "codegen/linker.hpp"

namespace ferry::detail {

/// Collects the definitions and the arguments of one kernel. Each argument is declared and bound in
/// one call. A definition reaches the program only if an entry point uses it.
class kernel_builder {
public:
    kernel_builder(element_type element, int lane_count);

    /// Defines the macro `name`.
    void define(std::string_view name, std::int64_t value);
    void define(std::string_view name, std::string_view replacement);

    /// Formats definitions, and adds them as source_module::add_source() does.
    template <class... Values>
    void add_source(std::format_string<Values...> pattern, Values&&... values) {
        module_.add_source(std::format(pattern, std::forward<Values>(values)...));
    }
    /// Adds `text`, which may contain a user's code, as the definition of `name`.
    void add_definition(std::string_view name, std::string text);
    /// Adds a user's definitions, which precede all others. Equal texts are added once.
    void add_library(const std::string& text, std::string_view file_name);

    /// Adds the member `declaration` of `byte_count` bytes to `kernel_uniforms`.
    void add_uniform(std::string_view declaration, std::size_t byte_count, uniform_binding binding);
    /// Adds the kernel parameter `global type* name`, which is also a member of `kernel_context`.
    void add_buffer(std::string_view type, std::string_view name, buffer_binding binding);

    /// Defines `kernel_uniforms`, and selects how `branch_count` of them are passed.
    void finish_uniforms(std::size_t branch_count, bool forces_buffer);
    [[nodiscard]] bool has_uniform_buffer() const { return code_.has_uniform_buffer; }

    /// Returns the pointer parameters, the members of `kernel_context` for them, and the designated
    /// initializers that copy the former to the latter.
    [[nodiscard]] const std::string& get_buffer_parameters() const { return buffer_parameters_; }
    [[nodiscard]] const std::string& get_buffer_members() const { return buffer_members_; }
    [[nodiscard]] const std::string& get_buffer_initializers() const {
        return buffer_initializers_;
    }

    /// Returns the program that holds `entry_points`.
    [[nodiscard]] kernel_code link(std::vector<std::string> entry_points) &&;

private:
    source_module module_;
    kernel_code code_;
    std::vector<std::string> libraries_;
    std::vector<std::string> roots_;
    std::string uniform_members_;
    std::size_t uniform_bytes_ = 0;
    std::string buffer_parameters_;
    std::string buffer_members_;
    std::string buffer_initializers_;
};

}  // namespace ferry::detail
