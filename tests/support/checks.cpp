#include "support/checks.hpp"

#include <algorithm>
#include <cstring>

#include <ferry/error.hpp>

namespace ferry::test {
namespace {

template <class... Parts>
assertion_result make_failure(const Parts&... parts) {
    assertion_result result{false};
    (result.message() << ... << parts);
    return result;
}

}  // namespace

assertion_result check_bytes_equal(const cv::Mat& actual, const cv::Mat& expected) {
    if (actual.size() != expected.size() || actual.type() != expected.type()) {
        return make_failure("got ", actual.size(), ' ', cv::typeToString(actual.type()),
                            ", expected ", expected.size(), ' ', cv::typeToString(expected.type()));
    }
    const std::size_t row_bytes = actual.cols * actual.elemSize();
    for (int y = 0; y < actual.rows; ++y) {
        const uchar* const row = actual.ptr(y);
        if (std::memcmp(row, expected.ptr(y), row_bytes) != 0) {
            const auto [actual_byte, expected_byte] =
                std::mismatch(row, row + row_bytes, expected.ptr(y));
            return make_failure("row ", y, ", byte ", actual_byte - row, " is ", int{*actual_byte},
                                ", expected ", int{*expected_byte});
        }
    }
    return true;
}

assertion_result check_throws(std::string_view cause, const std::function<void()>& action) {
    try {
        action();
    } catch (const error& thrown) {
        if (std::string_view{thrown.what()}.contains(cause)) {
            return true;
        }
        return make_failure('"', thrown.what(), "\" does not mention \"", cause, '"');
    }
    return make_failure("nothing was thrown");
}

}  // namespace ferry::test
