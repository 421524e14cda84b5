// Implements read_trajectory().

#include <algorithm>
#include <cmath>

#include <ferry/calibration.hpp>

#include "calibration/format_readers.hpp"
#include "calibration/parsers.hpp"
#include "calibration/text.hpp"
#include "calibration/trajectory_header.hpp"

namespace ferry {
namespace {

using namespace detail;

/// The values of one table row, in the order time, tx, ty, tz, qx, qy, qz, qw.
using pose_fields = std::array<double, 8>;

/// A timestamp without a unit is in seconds if it is below `max_unitless_seconds` (the year 5138 in
/// Unix time), and in nanoseconds if it is at least `min_unitless_nanoseconds` (1973).
constexpr double max_unitless_seconds = 1e11;
constexpr double min_unitless_nanoseconds = 1e17;

double convert_to_seconds(double time, std::optional<double> units_per_second) {
    if (units_per_second) {
        return time / *units_per_second;
    }
    if (std::abs(time) >= max_unitless_seconds && time < min_unitless_nanoseconds) {
        fail(
            "the time {} is too large for seconds; state its unit in a header, such as \"# time "
            "[us] tx ty tz qx qy qz qw\"",
            time);
    }
    return time >= min_unitless_nanoseconds ? time / 1e9 : time;
}

std::vector<std::string_view> split_values(std::string_view row) {
    // In a row with semicolons, a comma is a decimal separator and must not split a value.
    return split_tokens(row, row.contains(';') ? " \t\";" : " \t\",");
}

/// Reads a row of exactly 8 numbers, in the order of `header` or, without one, in TUM's order.
pose_fields read_eight_column_row(std::string_view row,
                                  const std::optional<trajectory_header>& header) {
    const std::vector<double> values = parse_numbers(split_values(row));
    pose_fields fields;
    if (values.size() != fields.size()) {
        fail("expected 8 numbers (time tx ty tz qx qy qz qw), got {}", values.size());
    }
    if (!header && values[0] >= min_unitless_nanoseconds &&
        row.find_first_of(",;") != std::string_view::npos) {
        fail(
            "a CSV file with nanoseconds may have qw first, as EuRoC does, or last; add a header "
            "such as \"time,tx,ty,tz,qw,qx,qy,qz\"");
    }
    for (std::size_t field = 0; field < fields.size(); ++field) {
        // A header in a comment may have other words between the column names, so only the relative
        // order of its indices is used.
        fields[field] =
            values[header ? std::ranges::count_if(
                                header->indices,
                                [&](std::size_t index) { return index < header->indices[field]; })
                          : field];
    }
    return fields;
}

/// Reads a row that has a cell for each column of `header`. Unused columns may hold any text.
pose_fields read_row_with_extra_columns(std::string_view row, const trajectory_header& header) {
    const std::vector<std::string_view> cells = split_cells(row);
    if (cells.size() < header.column_count ||
        std::ranges::any_of(std::span{cells}.subspan(header.column_count),
                            [](std::string_view cell) { return !cell.empty(); })) {
        fail("expected {} columns as in the header, got {}", header.column_count, cells.size());
    }
    pose_fields fields;
    std::ranges::transform(header.indices, fields.begin(),
                           [&](std::size_t index) { return parse_number(cells[index]); });
    if (header.nanoseconds_index) {
        fields[0] += parse_number(cells[*header.nanoseconds_index]) / 1e9;
    }
    return fields;
}

timed_pose make_timed_pose(pose_fields fields, const trajectory_header& header) {
    for (std::size_t field = 1; field < header.units.size(); ++field) {
        fields[field] /= header.units[field].value_or(1);
    }
    return {convert_to_seconds(fields[0], header.units[0]),
            make_quaternion_pose(std::span{fields}.last<7>())};
}

std::vector<timed_pose> read_pose_table(std::string text) {
    const std::optional<trajectory_header> header = extract_trajectory_header(text);
    std::vector<timed_pose> poses;
    bool has_extra_columns = false;
    for_each_data_line(text, [&](std::string_view row) {
        if (trim(row, " \t\",;").empty()) {
            return;
        }
        if (poses.empty()) {
            has_extra_columns =
                header && header->column_count > 8 &&
                (split_values(row).size() != 8 || split_cells(row).size() == header->column_count);
        }
        poses.push_back(make_timed_pose(header && has_extra_columns
                                            ? read_row_with_extra_columns(row, *header)
                                            : read_eight_column_row(row, header),
                                        header.value_or(trajectory_header{})));
    });
    return poses;
}

std::vector<timed_pose> read_pose_document(const std::string& text) {
    const document_node document = parse_document(text);
    std::vector<timed_pose> poses = read_nerfstudio_poses(document);
    return poses.empty() ? read_open3d_poses(document) : poses;
}

}  // namespace

std::vector<timed_pose> read_trajectory(const std::filesystem::path& file) {
    return with_error_context(file.string(), [&] {
        std::string text = decode_text(read_bytes(file));
        std::vector<timed_pose> poses = get_first_data_line(text).starts_with('{')
                                            ? read_pose_document(text)
                                            : read_pose_table(std::move(text));
        if (poses.empty()) {
            fail("the file has no poses");
        }
        return poses;
    });
}

}  // namespace ferry
