#include "calibration/node.hpp"

#include <algorithm>
#include <tuple>

#include "calibration/text.hpp"

namespace ferry::detail {
namespace {

std::vector<double> flatten_numbers(const document_node& value) {
    if (value.is_list) {
        std::vector<double> values;
        for (const document_node& item : value.children) {
            const std::vector<double> item_values = flatten_numbers(item);
            values.insert(values.end(), item_values.begin(), item_values.end());
        }
        return values;
    }
    if (value.children.empty()) {
        // In every syntax, OpenCV's Base64 data starts with a header that is padded with spaces,
        // which encode to this string.
        if (value.text.contains("ICAgICAgICAg")) {
            fail("Base64 is not supported; write the file without cv::FileStorage::BASE64");
        }
        const auto tokens = split_tokens(value.text);
        if (tokens.empty()) {
            fail("expected a number, got no value");
        }
        return parse_numbers(tokens);
    }
    std::vector<double> values = value.at({"data"}).get_numbers();
    const document_node* const rows = value.find({"rows"});
    const document_node* const columns = value.find({"cols"});
    if (rows && columns &&
        rows->get_number() * columns->get_number() != static_cast<double>(values.size())) {
        fail("rows x cols is {}x{}, but data has {} numbers", rows->get_number(),
             columns->get_number(), values.size());
    }
    return values;
}

}  // namespace

void document_node::index_members() {
    if (is_list) {
        return;
    }
    for (document_node& member : children) {
        member.normalized_key = normalize_key(member.key);
    }
    std::ranges::sort(children, {}, [](const document_node& member) {
        return std::tie(member.normalized_key, member.key);
    });
}

const document_node* document_node::find(const key_aliases& keys) const {
    const document_node* match = nullptr;
    for (const std::string& alias : keys) {
        for (const document_node& member : std::ranges::equal_range(
                 children, normalize_key(alias), {}, &document_node::normalized_key)) {
            if (match && match != &member) {
                if (match->key == member.key) {
                    fail("{}: duplicate key", member.key);
                }
                fail("{} and {} are aliases of the same key; remove one of them", match->key,
                     member.key);
            }
            match = &member;
        }
    }
    return match;
}

const document_node& document_node::at(const key_aliases& keys) const {
    const document_node* const match = find(keys);
    if (!match) {
        fail("{}: missing key", keys.front());
    }
    return *match;
}

std::vector<double> document_node::get_numbers() const {
    return with_error_context(key, [&] { return flatten_numbers(*this); });
}

std::vector<double> document_node::get_numbers(std::size_t count) const {
    std::vector<double> values = get_numbers();
    if (values.size() != count) {
        fail("{}: expected {} numbers, got {}", key, count, values.size());
    }
    return values;
}

}  // namespace ferry::detail
