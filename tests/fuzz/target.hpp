#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include <opencv2/core.hpp>

#include <ferry/error.hpp>

#include "support/file_fixture.hpp"

namespace ferry::fuzz {

/// Each target passes `bytes` to a reader, and aborts if the result violates an invariant.
void check_calibration(std::string_view bytes);
void check_image(std::string_view bytes);
void check_steps(std::string_view bytes);
void check_trajectory(std::string_view bytes);

inline void require(bool condition, const char* invariant) {
    if (!condition) {
        std::fprintf(stderr, "violated invariant: %s\n", invariant);
        std::abort();
    }
}

/// Writes `bytes` to a file and returns `read(file)`, or nothing if that throws a ferry::error. Any
/// other exception escapes, and the fuzzer reports it.
auto read_as_file(std::string_view bytes, const auto& read) {
    static const test::file_fixture directory;
    const std::string file = directory.write_file("input", bytes);
    std::optional<decltype(read(file))> result;
    try {
        result = read(file);
    } catch (const error& failure) {
        require(std::string_view{failure.what()}.starts_with(file + ": "), "errors name the file");
    }
    std::filesystem::remove(file);  // Truncating it next time would wait for the disk.
    return result;
}

inline void require_rigid(const cv::Matx33d& rotation, const cv::Vec3d& position = {}) {
    require(cv::checkRange(position), "positions are finite");
    require(cv::norm(rotation * rotation.t() - cv::Matx33d::eye()) < 0.1 &&
                cv::determinant(rotation) > 0,
            "rotations are rigid");
}

}  // namespace ferry::fuzz
