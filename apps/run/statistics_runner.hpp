#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include <boost/program_options/options_description.hpp>

#include <ferry/plan.hpp>

#include "run/mask.hpp"
#include "run/measurement_report.hpp"

namespace ferry::apps {

struct measurement_options {
    bool statistics = false;
    bool histogram = false;
    std::optional<int> bins;
    std::optional<value_range> range;
    bool json = false;
    bool csv = false;

    [[nodiscard]] bool is_enabled() const noexcept { return statistics || histogram; }

    /// Throws if two options contradict each other, or if one would have no effect.
    void validate() const;
};

void add_measurement_options(boost::program_options::options_description_easy_init add,
                             measurement_options& options);

/// Implements --stats and --histogram: makes their reductions, and reads and prints the results.
class statistics_runner {
public:
    statistics_runner(mask_source mask, const measurement_options& options)
        : mask_{std::move(mask)}, options_{options} {}

    [[nodiscard]] bool is_enabled() const noexcept { return options_.is_enabled(); }

    /// Returns the enabled reductions, for a plan whose input has `input_format`. They refer to
    /// this object.
    [[nodiscard]] pipeline make_reductions(const format& input_format);

    /// Reads the results of make_reductions(), which must be the last of the `outputs` of
    /// `fused_plan`. It is thread-safe.
    [[nodiscard]] measurement read_measurement(const plan& fused_plan,
                                               std::span<const cv::Mat> outputs, std::string name,
                                               std::optional<std::uint64_t> frame_index = {});

    /// Writes `result` to standard output and flushes it. Throws on failure. It is not thread-safe.
    void print(const measurement& result);

private:
    mask_source mask_;
    measurement_options options_;
    std::mutex mutex_;  // Guards `measured_formats_`.
    /// The reductions' input format, by the name of the plan's. A plan does not expose it, so each
    /// reduction's `fit` records it here.
    std::map<std::string, format> measured_formats_;
    bool has_printed_ = false;
};

}  // namespace ferry::apps
