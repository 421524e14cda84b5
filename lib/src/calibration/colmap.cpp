// Reads COLMAP's cameras.txt and cameras.bin.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <unordered_set>

#include <boost/endian/conversion.hpp>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"

namespace ferry::detail {
namespace {

/// A camera model of COLMAP. Its parameters are the focal lengths, the principal point and
/// `extra_count` more values, in that order.
struct colmap_model {
    std::string_view name;
    optional_model model;  ///< Empty if ferry does not implement it.
    std::size_t focal_length_count;
    std::size_t extra_count;

    [[nodiscard]] std::size_t get_parameter_count() const {
        return focal_length_count + 2 + extra_count;
    }
};

/// Indexed by COLMAP's CameraModelId.
constexpr std::array<colmap_model, 19> colmap_models{{
    {"SIMPLE_PINHOLE", lens_model::pinhole, 1, 0},
    {"PINHOLE", lens_model::pinhole, 2, 0},
    {"SIMPLE_RADIAL", lens_model::radial_tangential, 1, 1},
    {"RADIAL", lens_model::radial_tangential, 1, 2},
    {"OPENCV", lens_model::radial_tangential, 2, 4},
    {"OPENCV_FISHEYE", lens_model::fisheye, 2, 4},
    {"FULL_OPENCV", lens_model::radial_tangential, 2, 8},
    {"FOV", lens_model::field_of_view, 2, 1},
    {"SIMPLE_RADIAL_FISHEYE", lens_model::fisheye, 1, 1},
    {"RADIAL_FISHEYE", lens_model::fisheye, 1, 2},
    {"THIN_PRISM_FISHEYE", lens_model::thin_prism_fisheye, 2, 8},
    {"RAD_TAN_THIN_PRISM_FISHEYE", lens_model::fisheye624, 2, 12},
    {"SIMPLE_DIVISION", lens_model::division, 1, 1},
    {"DIVISION", lens_model::division, 2, 1},
    {"SIMPLE_FISHEYE", lens_model::fisheye, 1, 0},
    {"FISHEYE", lens_model::fisheye, 2, 0},
    {"EUCM", lens_model::extended_unified, 2, 2},
    {"EQUIRECTANGULAR", std::nullopt, 0, 0},
    {"SKEWED_PINHOLE", lens_model::pinhole, 2, 1},
}};

camera make_colmap_camera(const colmap_model& model_info, lens_model model, cv::Size size,
                          std::span<const double> values) {
    if (values.size() != model_info.get_parameter_count()) {
        fail("expected {} parameters for {}, got {}", model_info.get_parameter_count(),
             model_info.name, values.size());
    }
    intrinsics parameters{.fx = values[0],
                          .fy = values[model_info.focal_length_count - 1],
                          .cx = values[model_info.focal_length_count] - corner_origin_offset,
                          .cy = values[model_info.focal_length_count + 1] - corner_origin_offset};
    const std::span<const double> extra = values.last(model_info.extra_count);
    std::vector<double> distortion;
    if (model == lens_model::extended_unified) {
        parameters.alpha = extra[0];
        parameters.beta = extra[1];
    } else if (model == lens_model::pinhole) {
        parameters.skew = extra.empty() ? 0 : extra[0];
    } else {
        distortion.assign(extra.begin(), extra.end());
    }
    if (model == lens_model::radial_tangential || model == lens_model::fisheye) {
        distortion.resize(std::max<std::size_t>(distortion.size(), 4));
    }
    return {size, parameters, model, std::move(distortion)};
}

/// Collects the cameras of the text or binary format.
class colmap_collector {
public:
    /// Calls `make_camera` if ferry implements `model_name`, and otherwise records the camera as
    /// unsupported.
    void add_camera(std::string id, std::string_view model_name,
                    const std::function<camera(const colmap_model&, lens_model)>& make_camera) {
        if (!ids_.insert(id).second) {
            fail("duplicate camera id {}", id);
        }
        const auto* const model_info =
            std::ranges::find(colmap_models, normalize_key(model_name),
                              [](const colmap_model& entry) { return normalize_key(entry.name); });
        if (model_info != colmap_models.end() && model_info->model) {
            result_.cameras.push_back({.name = std::move(id),
                                       .camera = make_camera(*model_info, *model_info->model),
                                       .ignores_exif_orientation = true});
        } else {
            result_.unsupported_cameras.push_back(
                {std::move(id),
                 std::format("the COLMAP model \"{:.40}\" is not supported", model_name)});
        }
    }

    parsed_file take_result() { return std::move(result_); }

private:
    parsed_file result_;
    std::unordered_set<std::string> ids_;
};

// cameras.bin is little-endian: a 64-bit count, then for each camera a 32-bit id and model id, a
// 64-bit width and height, and the parameters as doubles.
constexpr std::size_t count_bytes = 8;
constexpr std::size_t record_header_bytes = 24;
constexpr std::size_t max_parameter_count = 32;

template <class Integer>
Integer load_integer(std::string_view bytes, std::size_t offset) {
    return boost::endian::endian_load<Integer, sizeof(Integer), boost::endian::order::little>(
        reinterpret_cast<const unsigned char*>(bytes.data() + offset));
}

/// Splits the file into one record for each camera, assuming `unknown_parameter_count` parameters
/// for unknown model ids. Returns no records unless they fill the file exactly.
std::vector<std::string_view> split_records(std::string_view bytes,
                                            std::size_t unknown_parameter_count) {
    const auto camera_count = load_integer<std::uint64_t>(bytes, 0);
    bytes.remove_prefix(count_bytes);
    std::vector<std::string_view> records;
    while (bytes.size() >= record_header_bytes && records.size() < camera_count) {
        const auto model_id = load_integer<std::uint32_t>(bytes, 4);
        const std::size_t parameter_count = model_id < colmap_models.size()
                                                ? colmap_models[model_id].get_parameter_count()
                                                : unknown_parameter_count;
        const std::size_t record_bytes = record_header_bytes + parameter_count * sizeof(double);
        if (record_bytes > bytes.size()) {
            return {};
        }
        records.push_back(bytes.substr(0, record_bytes));
        bytes.remove_prefix(record_bytes);
    }
    if (!bytes.empty() || records.size() != camera_count) {
        records.clear();
    }
    return records;
}

void add_record(colmap_collector& collector, std::string_view record) {
    const std::string id = std::to_string(load_integer<std::uint32_t>(record, 0));
    const auto model_id = load_integer<std::uint32_t>(record, 4);
    const std::string model_name = model_id < colmap_models.size()
                                       ? std::string{colmap_models[model_id].name}
                                       : std::to_string(model_id);
    collector.add_camera(id, model_name, [&](const colmap_model& model_info, lens_model model) {
        std::vector<double> values;
        for (std::size_t offset = record_header_bytes; offset < record.size();
             offset += sizeof(double)) {
            values.push_back(std::bit_cast<double>(load_integer<std::uint64_t>(record, offset)));
        }
        return with_error_context("camera " + id, [&] {
            const cv::Size size =
                to_size(static_cast<double>(load_integer<std::uint64_t>(record, 8)),
                        static_cast<double>(load_integer<std::uint64_t>(record, 16)));
            return make_colmap_camera(model_info, model, size, values);
        });
    });
}

}  // namespace

parsed_file read_colmap_text(std::string_view text) {
    colmap_collector collector;
    for_each_data_line(text, [&](std::string_view line) {
        const auto tokens = split_tokens(line);
        if (tokens.size() < 4 || tokens[0].find_first_not_of(digits) != std::string_view::npos ||
            !is_letter(tokens[1].front())) {
            fail("expected COLMAP's CAMERA_ID MODEL WIDTH HEIGHT PARAMS, got \"{:.40}\"", line);
        }
        collector.add_camera(
            std::string{tokens[0]}, tokens[1],
            [&](const colmap_model& model_info, lens_model model) {
                const std::vector<double> numbers = parse_numbers(std::span{tokens}.subspan(2));
                return make_colmap_camera(model_info, model, to_size(numbers[0], numbers[1]),
                                          std::span{numbers}.subspan(2));
            });
    });
    return collector.take_result();
}

bool is_colmap_binary(std::string_view bytes) {
    if (bytes.size() < count_bytes) {
        return false;
    }
    // Text in UTF-8 or UTF-16 does not have four zero bytes in a row.
    const auto camera_count = load_integer<std::uint64_t>(bytes, 0);
    return camera_count > 0 && camera_count <= std::numeric_limits<std::uint32_t>::max();
}

parsed_file read_colmap_binary(std::string_view bytes) {
    // The file does not store parameter counts, so the count of an unknown model is inferred from
    // the file size.
    std::vector<std::string_view> records;
    for (std::size_t count = 0; records.empty() && count <= max_parameter_count; ++count) {
        records = split_records(bytes, count);
    }
    if (records.empty()) {
        fail(
            "the file is truncated or is not COLMAP's cameras.bin: its size of {} bytes does not "
            "match its camera count of {}",
            bytes.size(), load_integer<std::uint64_t>(bytes, 0));
    }
    colmap_collector collector;
    for (const std::string_view record : records) {
        add_record(collector, record);
    }
    return collector.take_result();
}

}  // namespace ferry::detail
