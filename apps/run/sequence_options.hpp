#pragma once

#include <span>

#include "common/program.hpp"
#include "io/video/module.hpp"

namespace ferry::apps {

struct sequence_options {
    video::encoding_options encoding;
    video::capture_options capture;
    std::optional<std::uint64_t> max_frame_count;
    bool ignores_errors = false;
    /// The last --to states a matrix, range or siting.
    bool has_explicit_yuv_encoding = false;
};

void add_sequence_options(boost::program_options::options_description_easy_init add,
                          sequence_options& options);

/// Returns the value for sequence_options::has_explicit_yuv_encoding.
[[nodiscard]] bool states_yuv_encoding(std::span<const parsed_option> options);

}  // namespace ferry::apps
