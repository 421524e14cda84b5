#pragma once

/// @file
/// The exception types of the library.

#include <stdexcept>
#include <string>

namespace ferry {

/// The base class of ferry's exceptions. It is thrown directly for an invalid argument or invalid
/// input. Exhaustion of host memory throws `std::bad_alloc` or `cv::Exception` instead.
class error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Reports that an OpenCL call failed, a kernel did not compile, or an enqueued command failed.
///
/// When a blocking call throws this exception, none of its commands still accesses the caller's
/// memory. The device remains usable if its driver allows that.
class device_error : public error {
public:
    /// Stores `message` for `what()`, and the OpenCL error code `status`.
    device_error(const std::string& message, int status) : error{message}, status_{status} {}

    /// Returns the OpenCL error code, such as `CL_OUT_OF_RESOURCES`.
    [[nodiscard]] int status() const noexcept { return status_; }

private:
    int status_;
};

}  // namespace ferry
