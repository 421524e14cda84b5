#pragma once

#include <string>
#include <vector>

#include <opencv2/core/matx.hpp>

namespace ferry::detail {

/// The alternative keys of one value. Error messages use the first.
using key_aliases = std::vector<std::string>;

/// A value of a parsed document: a scalar (`text`), a list (`is_list`), or a mapping whose members
/// are `children`.
///
/// Keys are compared after normalize_key(). Every error message starts with the key.
struct document_node {
    std::string key{};
    std::string text{};
    std::vector<document_node> children{};
    bool is_list = false;
    std::string normalized_key{};  ///< The parent's index_members() sets this.

    /// Normalizes the keys of `children` and sorts them. Call it after adding the last member and
    /// before find().
    void index_members();

    /// Returns the member that has one of `keys`, or null. Throws if several members match.
    [[nodiscard]] const document_node* find(const key_aliases& keys) const;
    [[nodiscard]] bool has(const key_aliases& keys) const { return find(keys) != nullptr; }
    /// Like find(), but throws if no member matches.
    [[nodiscard]] const document_node& at(const key_aliases& keys) const;

    /// Returns the numbers of a list, a list of lists, a whitespace-separated scalar, or an OpenCV
    /// matrix with `rows`, `cols` and `data`.
    [[nodiscard]] std::vector<double> get_numbers() const;
    /// Like get_numbers(), but throws unless there are exactly `count` numbers.
    [[nodiscard]] std::vector<double> get_numbers(std::size_t count) const;
    [[nodiscard]] double get_number() const { return get_numbers(1).front(); }

    /// Returns the numbers as a matrix, in row-major order.
    template <int Rows, int Columns>
    [[nodiscard]] cv::Matx<double, Rows, Columns> get_matrix() const {
        return cv::Matx<double, Rows, Columns>{get_numbers(Rows * Columns).data()};
    }
};

}  // namespace ferry::detail
