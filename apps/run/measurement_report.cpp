#include "run/measurement_report.hpp"

#include <array>
#include <cmath>
#include <format>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "common/table.hpp"

namespace ferry::apps {
namespace {

using json = nlohmann::ordered_json;

const char* get_channel_name(layout order, std::size_t channel) {
    switch (order) {
    case layout::mono: return "grey";
    case layout::depth: return "depth";
    case layout::hsv: return std::array{"hue", "saturation", "value"}.at(channel);
    case layout::lab: return std::array{"L", "a", "b"}.at(channel);
    case layout::pair:
    case layout::xyz:
    case layout::xyzrgb: return std::array{"x", "y", "z"}.at(channel);
    case layout::rgb:
    case layout::rgba: return std::array{"red", "green", "blue", "alpha"}.at(channel);
    default: return std::array{"blue", "green", "red", "alpha"}.at(channel);
    }
}

double get_bin_edge(const measurement& result, std::size_t bin) {
    return std::lerp(result.range.low, result.range.high,
                     static_cast<double>(bin) / static_cast<double>(result.histogram[0].size()));
}

/// Keeps an integral `value` exact, even beyond a double's 53 bits.
json to_json_number(long double value) {
    if (value == std::floor(value) && std::abs(value) < 0x1p63L) {
        return static_cast<std::int64_t>(value);
    }
    return static_cast<double>(value);
}

json to_json_extreme(const std::optional<extreme>& extremum) {
    if (!extremum) {
        return nullptr;
    }
    return {
        {"value", to_json_number(extremum->value)}, {"x", extremum->at.x}, {"y", extremum->at.y}};
}

std::string format_csv_number(long double value) {
    if (std::isinf(value)) {
        return value > 0 ? "inf" : "-inf";
    }
    return std::isnan(value) ? "" : to_json_number(value).dump();
}

std::string format_csv_extreme(const std::optional<extreme>& extremum) {
    return extremum ? std::format("{},{},{}", format_csv_number(extremum->value), extremum->at.x,
                                  extremum->at.y)
                    : ",,";
}

/// A spreadsheet evaluates a field that starts like a formula, even in quotes. Such a file name is
/// relative, so "./" makes it text that still names the file.
std::string format_csv_file_name(const std::string& name) {
    const bool starts_formula = name != "-" && name.find_first_of("=+-@\t\r\n ") == 0;
    const std::string text = (starts_formula ? "./" : "") + name;
    return text.find_first_of(",;\"\t\r\n") == std::string::npos
               ? text
               : '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

std::string format_statistics_table(const measurement& result) {
    const auto format_number = [](double value) {
        return std::isnan(value) ? "-" : std::format("{:.6g}", value);
    };
    table rows{{"channel", "count", "mean", "deviation", "minimum", "at x,y", "maximum", "at x,y"}};
    for (std::size_t channel = 0; const channel_statistics& entry : result.statistics) {
        std::vector<std::string> cells{get_channel_name(result.format.order, channel++),
                                       std::to_string(entry.count), format_number(entry.mean),
                                       format_number(entry.deviation.value_or(NAN))};
        for (const std::optional<extreme>& extremum : {entry.minimum, entry.maximum}) {
            cells.push_back(format_number(extremum ? extremum->value : NAN));
            cells.push_back(extremum ? std::format("{},{}", extremum->at.x, extremum->at.y) : "-");
        }
        rows.add_row(std::move(cells));
    }
    return rows.to_text();
}

std::string format_histogram_table(const measurement& result) {
    std::vector<std::string> headings{"from", "below"};
    for (std::size_t channel = 0; channel < result.histogram.size(); ++channel) {
        headings.emplace_back(get_channel_name(result.format.order, channel));
    }
    table rows{headings, 0};
    for (std::size_t bin = 0; bin < result.histogram[0].size(); ++bin) {
        std::vector cells{std::format("{:.7g}", get_bin_edge(result, bin)),
                          std::format("{:.7g}", get_bin_edge(result, bin + 1))};
        for (const bin_counts& counts : result.histogram) {
            cells.push_back(std::to_string(counts[bin]));
        }
        rows.add_row(std::move(cells));
    }
    return rows.to_text();
}

}  // namespace

std::string format_as_text(const measurement& result) {
    std::string text =
        std::format("{}{}: {}\n", result.input,
                    result.frame_index ? std::format(", frame {}", *result.frame_index) : "",
                    result.format.name());
    if (!result.statistics.empty()) {
        text += format_statistics_table(result) + '\n';
    }
    if (!result.histogram.empty()) {
        text += format_histogram_table(result) + '\n';
    }
    return text;
}

std::string format_as_json(const measurement& result) {
    json line{{"input", result.input}};
    if (result.frame_index) {
        line["frame"] = *result.frame_index;
    }
    line["format"] = result.format.name();
    for (std::size_t channel = 0; const channel_statistics& entry : result.statistics) {
        line["statistics"][get_channel_name(result.format.order, channel++)] = {
            {"count", entry.count},
            {"sum", to_json_number(entry.sum)},
            {"mean", entry.mean},
            {"deviation", entry.deviation.value_or(NAN)},
            {"minimum", to_json_extreme(entry.minimum)},
            {"maximum", to_json_extreme(entry.maximum)}};
    }
    if (!result.histogram.empty()) {
        json& histogram = line["histogram"] = {{"low", to_json_number(result.range.low)},
                                               {"high", to_json_number(result.range.high)}};
        for (std::size_t channel = 0; const bin_counts& counts : result.histogram) {
            histogram["counts"][get_channel_name(result.format.order, channel++)] = counts;
        }
    }
    return line.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

std::string get_csv_header(bool is_for_statistics) {
    return is_for_statistics ? "input,frame,channel,count,sum,mean,deviation,minimum,minimum_x,"
                               "minimum_y,maximum,maximum_x,maximum_y\n"
                             : "input,frame,channel,from,below,count\n";
}

std::string format_as_csv(const measurement& result) {
    const auto format_row_prefix = [&](std::size_t channel) {
        return std::format("{},{},{}", format_csv_file_name(result.input),
                           result.frame_index ? std::to_string(*result.frame_index) : "",
                           get_channel_name(result.format.order, channel));
    };
    std::string text;
    for (std::size_t channel = 0; const channel_statistics& entry : result.statistics) {
        text += std::format("{},{},{},{},{},{},{}\n", format_row_prefix(channel++), entry.count,
                            format_csv_number(entry.sum), format_csv_number(entry.mean),
                            format_csv_number(entry.deviation.value_or(NAN)),
                            format_csv_extreme(entry.minimum), format_csv_extreme(entry.maximum));
    }
    for (std::size_t channel = 0; channel < result.histogram.size(); ++channel) {
        for (std::size_t bin = 0; bin < result.histogram[channel].size(); ++bin) {
            text += std::format("{},{},{},{}\n", format_row_prefix(channel),
                                format_csv_number(get_bin_edge(result, bin)),
                                format_csv_number(get_bin_edge(result, bin + 1)),
                                result.histogram[channel][bin]);
        }
    }
    return text;
}

}  // namespace ferry::apps
