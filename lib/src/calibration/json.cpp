#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <nlohmann/json.hpp>

#include "calibration/parsers.hpp"

namespace ferry::detail {
namespace {

/// Builds the tree from SAX events, because a parsed nlohmann::json would silently drop duplicate
/// keys.
class json_builder final : public nlohmann::json::json_sax_t {
public:
    document_node take_root() { return std::move(stack_.front().children.front()); }

    bool null() override { return add_scalar({}); }
    bool boolean(bool value) override { return add_scalar(std::format("{}", value)); }
    bool number_integer(number_integer_t value) override {
        return add_scalar(std::format("{}", value));
    }
    bool number_unsigned(number_unsigned_t value) override {
        return add_scalar(std::format("{}", value));
    }
    bool number_float(double value, const string_t& /*localized*/) override {
        return add_scalar(std::format("{}", value));
    }
    bool string(string_t& value) override { return add_scalar(value); }
    bool binary(binary_t& /*value*/) override { return null(); }
    bool start_object(std::size_t /*size*/) override { return push_node({}); }
    bool start_array(std::size_t /*size*/) override { return push_node({.is_list = true}); }
    bool end_object() override { return pop_node(); }
    bool end_array() override { return pop_node(); }

    bool key(string_t& name) override {
        key_ = name;
        return true;
    }

    bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                     const nlohmann::json::exception& cause) override {
        std::string key_path;
        for (const document_node& ancestor : stack_) {
            key_path += ancestor.key.empty() ? "" : ancestor.key + ": ";
        }
        fail("{}invalid JSON: {:.300}", key_path, cause.what());
    }

private:
    bool push_node(document_node value) {
        value.key = std::exchange(key_, {});
        limiter_.count_node(value, stack_.size() - 1);
        stack_.push_back(std::move(value));
        return true;
    }

    bool pop_node() {
        document_node value = std::move(stack_.back());
        stack_.pop_back();
        value.index_members();
        stack_.back().children.push_back(std::move(value));
        return true;
    }

    bool add_scalar(std::string text) { return push_node({.text = std::move(text)}) && pop_node(); }

    /// The values that are being parsed, outermost first. Element 0 is a dummy parent of the root.
    std::vector<document_node> stack_{1};
    std::string key_;
    tree_limiter limiter_;
};

/// Converts the output of cv::FileStorage to standard JSON. It removes the backslash before an
/// apostrophe, and quotes the bare tokens for non-finite numbers. Those tokens then cause an error
/// only where a number is required.
std::string convert_to_standard_json(std::string_view text) {
    constexpr std::array<std::string_view, 3> non_finite_tokens{".Nan", ".Inf", "-.Inf"};
    std::string result;
    for (bool is_in_string = false; !text.empty();) {
        std::size_t length = 1;
        std::string_view quote;
        if (text.starts_with('"')) {
            is_in_string = !is_in_string;
        } else if (is_in_string) {
            text.remove_prefix(text.starts_with("\\'") ? 1 : 0);
            length = text.starts_with('\\') ? 2 : 1;
        } else if (text.starts_with("//")) {
            length = text.find('\n');
        } else if (text.starts_with("/*")) {
            length = std::min(text.find("*/", 2), text.size()) + 2;
        } else if (const auto* const token = std::ranges::find_if(
                       non_finite_tokens,
                       [&](std::string_view candidate) { return text.starts_with(candidate); });
                   token != non_finite_tokens.end()) {
            length = token->size();
            quote = "\"";
        }
        result.append(quote).append(text.substr(0, length)).append(quote);
        text.remove_prefix(std::min(length, text.size()));
    }
    return result;
}

}  // namespace

document_node parse_json(const std::string& text) {
    json_builder builder;
    nlohmann::json::sax_parse(convert_to_standard_json(text), &builder,
                              nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    return builder.take_root();
}

}  // namespace ferry::detail
