#include "run/statistics_runner.hpp"

#include <cstdio>
#include <tuple>
#include <utility>

#include <boost/program_options/value_semantic.hpp>

#include "common/file_error.hpp"
#include "run/option_error.hpp"
#include "run/option_values.hpp"

namespace ferry::apps {
namespace {

/// Returns the range that histogram() uses at `depth` if the options state none.
value_range get_default_range(int depth) {
    switch (depth) {
    case CV_8U: return {0, 0x1p8};
    case CV_16U: return {0, 0x1p16};
    default: return {0, 1};
    }
}

step make_statistics_step(const mask_source& mask) {
    return make_masked_step("statistics", mask, [](const frame& mask_frame) {
        return statistics({.mask = mask_frame});
    });
}

step make_histogram_step(const measurement_options& options, const mask_source& mask) {
    return make_masked_step("histogram", mask, [options](const frame& mask_frame) {
        return histogram(
            {options.bins.value_or(histogram_options{}.bins), options.range, mask_frame});
    });
}

}  // namespace

void measurement_options::validate() const {
    using usage_error = boost::program_options::error;
    if ((bins || range) && !histogram) {
        throw usage_error{"--bins and --range need --histogram"};
    }
    if ((json || csv) && !is_enabled()) {
        throw usage_error{"--json and --csv need --stats or --histogram"};
    }
    if (json && csv) {
        throw usage_error{"--json and --csv cannot be combined"};
    }
    if (csv && statistics && histogram) {
        throw usage_error{"--csv has columns for --stats or for --histogram; for both, use --json"};
    }
}

void add_measurement_options(boost::program_options::options_description_easy_init add,
                             measurement_options& options) {
    namespace po = boost::program_options;
    add("stats", po::bool_switch(&options.statistics),
        "print the result's mean, deviation and extremes; needs no -o");
    add("histogram", po::bool_switch(&options.histogram),
        "print the result's histogram; needs no -o");
    add("bins", po::value<std::string>()->value_name("N")->notifier([&](const std::string& text) {
        prefix_errors_with_option("bins", [&] {
            options.bins = parse_integer(text);
            std::ignore = histogram({.bins = *options.bins});  // Validates the value.
        });
    }),
        "of the histogram; default: 256");
    add("range",
        po::value<std::string>()->value_name("LOW:HIGH")->notifier([&](const std::string& text) {
            prefix_errors_with_option("range", [&] {
                options.range = parse_range(text);
                std::ignore = histogram({.range = options.range});
            });
        }),
        "of the histogram; default: from 0 to white, but none for depths in metres");
    add("json", po::bool_switch(&options.json), "print measurements as a line of JSON per image");
    add("csv", po::bool_switch(&options.csv), "print measurements as CSV");
}

pipeline statistics_runner::make_reductions(const format& input_format) {
    pipeline reductions;
    if (options_.statistics) {
        reductions.push_back(make_statistics_step(mask_));
    }
    if (options_.histogram) {
        reductions.push_back(make_histogram_step(options_, mask_));
    }
    for (step& reduction : reductions) {
        reduction.fit = [this, key = input_format.name(),
                         fit = std::move(reduction.fit)](const image_spec& input) {
            std::vector<stage> stages = fit(input);
            const std::scoped_lock lock{mutex_};
            measured_formats_[key] = input.format.with(alpha_mode::independent);
            return stages;
        };
    }
    return reductions;
}

measurement statistics_runner::read_measurement(const plan& fused_plan,
                                                std::span<const cv::Mat> outputs, std::string name,
                                                std::optional<std::uint64_t> frame_index) {
    measurement result{std::move(name), frame_index};
    {
        const std::string key = fused_plan.input().format.name();
        const std::scoped_lock lock{mutex_};
        result.format = measured_formats_.at(key);
    }
    if (options_.statistics) {
        result.statistics = read_statistics(outputs.last(options_.histogram ? 2 : 1).front());
    }
    if (options_.histogram) {
        result.histogram = read_histogram(outputs.back());
        result.range = options_.range.value_or(get_default_range(result.format.depth));
    }
    return result;
}

void statistics_runner::print(const measurement& result) {
    std::string text;
    if (options_.csv) {
        text = (std::exchange(has_printed_, true) ? "" : get_csv_header(options_.statistics)) +
               format_as_csv(result);
    } else {
        text = options_.json ? format_as_json(result) : format_as_text(result);
    }
    if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
        throw file_error{"standard output", "cannot write the measurements"};
    }
}

}  // namespace ferry::apps
