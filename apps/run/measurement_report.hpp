#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ferry/statistics.hpp>

namespace ferry::apps {

/// The statistics and histogram of one image, or of one frame of a sequence.
struct measurement {
    std::string input;
    std::optional<std::uint64_t> frame_index;
    ferry::format format{};                        ///< The format of the measured pixels.
    std::vector<channel_statistics> statistics{};  ///< Empty without --stats.
    std::vector<bin_counts> histogram{};           ///< Empty without --histogram.
    value_range range{};
};

/// Returns a heading, followed by a table for the statistics and one for the histogram.
[[nodiscard]] std::string format_as_text(const measurement& result);

/// Returns one line of JSON.
[[nodiscard]] std::string format_as_json(const measurement& result);

/// Returns a row for each channel's statistics, or for each bin of each channel's histogram.
[[nodiscard]] std::string format_as_csv(const measurement& result);
[[nodiscard]] std::string get_csv_header(bool is_for_statistics);

}  // namespace ferry::apps
