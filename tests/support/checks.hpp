#pragma once

#include <functional>
#include <string_view>

#include <boost/test/unit_test.hpp>
#include <opencv2/core.hpp>

namespace ferry::test {

using assertion_result = boost::test_tools::assertion_result;

/// Compares size, type and bytes, so equal NaNs match. A failure names the first byte that differs.
[[nodiscard]] assertion_result check_bytes_equal(const cv::Mat& actual, const cv::Mat& expected);

/// Checks that `action` throws a ferry::error whose message contains `cause`.
[[nodiscard]] assertion_result check_throws(std::string_view cause,
                                            const std::function<void()>& action);

}  // namespace ferry::test

/// Checks that an expression throws a ferry::error whose message contains `cause`.
#define FERRY_CHECK_ERROR(cause, ...) \
    BOOST_TEST(::ferry::test::check_throws(cause, [&] { static_cast<void>(__VA_ARGS__); }))
