// Reads the image processors of Hugging Face's transformers. Their defaults and their rounding are
// those of version 5.

#include <algorithm>
#include <array>
#include <ranges>

#include <ferry/detail/join.hpp>
#include <ferry/warps.hpp>

#include "calibration/text.hpp"
#include "operations/model_input/preprocessing.hpp"

namespace ferry::detail {
namespace {

enum class statistics_set : std::uint8_t { halves, imagenet, clip };

/// The defaults of one type of processor.
struct processor_type {
    std::string_view name;
    int side;
    bool is_square;  ///< If false, an integer size is the length of the shorter side.
    interpolation method;
    statistics_set colors;
    bool crops = false;
};

constexpr auto processor_types = [] {
    using enum interpolation;
    using enum statistics_set;
    return std::to_array<processor_type>({
        {"ViT", 224, true, linear, halves},
        {"Beit", 224, true, cubic, halves},
        {"Bit", 224, false, cubic, clip, true},
        {"CLIP", 224, false, cubic, clip, true},
        {"ConvNext", 384, false, cubic, halves},
        {"DeiT", 256, true, cubic, halves, true},
        {"Detr", 800, false, linear, imagenet},
        {"MobileNetV2", 256, false, linear, halves, true},
        {"Segformer", 512, true, linear, imagenet},
        {"Siglip", 224, true, cubic, halves},
    });
}();

/// The keys that the reader interprets, followed by those that change no pixel of one image.
constexpr std::string_view known_keys =
    "image_processor_type feature_extractor_type do_resize size max_size resample crop_pct "
    "do_center_crop crop_size do_rescale rescale_factor do_normalize image_mean image_std "
    "processor_class format do_convert_rgb do_convert_annotations do_reduce_labels reduce_labels "
    "do_pad pad_and_return_pixel_mask return_segmentation_masks _valid_processor_keys";

/// Returns the member `key`, or null if it is missing or JSON's null.
const document_node* find_value(const document_node& parent, const key_aliases& keys) {
    const document_node* const member = parent.find(keys);
    return member != nullptr && !(member->text.empty() && member->children.empty()) ? member
                                                                                    : nullptr;
}

bool read_flag(const document_node& document, const std::string& key, bool default_value) {
    const document_node* const flag = document.find({key});
    if (flag != nullptr && flag->text != "true" && flag->text != "false" &&
        find_value(document, {key}) != nullptr) {
        fail("{}: expected true or false", key);
    }
    return flag != nullptr ? flag->text == "true" : default_value;
}

void require_known_keys(const document_node& document) {
    const std::vector<std::string_view> keys = split_tokens(known_keys);
    for (const document_node& member : document.children) {
        const bool is_disabled = (member.text.empty() && member.children.empty()) ||
                                 (member.key.starts_with("do_") && member.text == "false");
        if (!is_disabled && std::ranges::count(keys, member.key) == 0) {
            fail("{}: this key is not supported, and may change pixels", member.key);
        }
    }
}

const processor_type& read_type(const document_node& document) {
    const document_node* name = find_value(document, {"image_processor_type"});
    name = name != nullptr ? name : find_value(document, {"feature_extractor_type"});
    if (name == nullptr) {
        if (document.has({"model_type"})) {
            fail("model_type: this is a model's config.json; read its preprocessor_config.json");
        }
        if (read_flag(document, "do_center_crop", false) || !document.has({"size"})) {
            fail("image_processor_type: missing key, without which the size is ambiguous");
        }
        return processor_types.front();
    }
    for (const processor_type& type : processor_types) {
        for (const std::string_view suffix :
             {"ImageProcessor", "ImageProcessorFast", "FeatureExtractor"}) {
            if (name->text == std::format("{}{}", type.name, suffix)) {
                return type;
            }
        }
    }
    fail("{}: {} is not supported, expected the processor of {}", name->key, name->text,
         join(processor_types | std::views::transform(&processor_type::name), ", "));
}

/// Reads one of Pillow's `Resampling` constants.
interpolation read_resampling(const document_node& value) {
    using enum interpolation;
    const double code = value.get_number();
    if (code != 0 && code != 1 && code != 2 && code != 3) {
        fail(
            "{}: {} is not supported, expected 0 (nearest), 1 (Lanczos), 2 (bilinear) or 3 "
            "(bicubic)",
            value.key, code);
    }
    return std::array{nearest, lanczos, linear, cubic}.at(static_cast<std::size_t>(code));
}

/// Either an exact size, or the shorter side with an optional limit on the longer one.
struct size_request {
    cv::Size exact{};
    int shorter_side = 0;
    int max_longer_side = 0;
};

size_request make_request(int side, bool is_square) {
    return is_square ? size_request{.exact = {side, side}} : size_request{.shorter_side = side};
}

size_request read_size_request(const document_node& value, bool is_square) {
    if (value.children.empty()) {
        return make_request(read_side(value), is_square);
    }
    return with_error_context(value.key, [&] {
        if (value.is_list && value.children.size() == 2) {
            return size_request{{read_side(value.children[1]), read_side(value.children[0])}};
        }
        size_request request;
        const std::array fields{std::pair{"width", &request.exact.width},
                                std::pair{"height", &request.exact.height},
                                std::pair{"shortest_edge", &request.shorter_side},
                                std::pair{"longest_edge", &request.max_longer_side}};
        for (const document_node& member : value.children) {
            const auto* const field =
                std::ranges::find(fields, member.key, &decltype(fields)::value_type::first);
            if (!member.text.empty() && field == fields.end()) {
                fail("{}: this key is not supported", member.key);
            }
            if (!member.text.empty()) {
                *field->second = read_side(member);
            }
        }
        if (request.exact.empty() == (request.shorter_side == 0)) {
            fail("expected either height and width, or shortest_edge");
        }
        return request;
    });
}

/// Resizes the shorter side to `length`, or less if the longer side would exceed `max_length`.
step make_limited_resize(int length, int max_length, const sampling& options) {
    return {"resize", [=](const image_spec& input) {
                const double shorter = std::min(input.size.width, input.size.height);
                const double longer = std::max(input.size.width, input.size.height);
                const double exact_length =
                    longer / shorter * length > max_length ? max_length * shorter / longer : length;
                const int short_side = std::max(cvRound(exact_length), 1);
                const int long_side =
                    cvFloor(short_side == shorter ? longer : exact_length * longer / shorter);
                return resize(input.size.width < input.size.height
                                  ? cv::Size{short_side, long_side}
                                  : cv::Size{long_side, short_side},
                              options)
                    .fit(input);
            }};
}

/// Like crop_center(), but it rounds the offset down.
step make_center_crop(cv::Size size) {
    return {
        "crop_center", [=](const image_spec& input) {
            std::vector<stage> stages;
            if (input.size.width < size.width || input.size.height < size.height) {
                stages = crop_center({std::max(input.size.width, size.width),
                                      std::max(input.size.height, size.height)})
                             .fit(input);
            }
            const image_spec padded = stages.empty() ? input : stages.back().output;
            stages.push_back(crop({cv::Point{(padded.size - size) / 2}, size}).fit(padded).front());
            return stages;
        }};
}

pipeline read_resize(const document_node& document, const processor_type& type) {
    const document_node* const resample = find_value(document, {"resample"});
    const sampling options{
        .interpolation = resample != nullptr ? read_resampling(*resample) : type.method,
        .antialias = true};
    const document_node* const size = find_value(document, {"size"});
    // Only the default size of Siglip is square.
    size_request request = size != nullptr
                               ? read_size_request(*size, type.is_square && type.name != "Siglip")
                               : make_request(type.side, type.is_square);
    if (type.name == "ConvNext") {
        const int side = request.shorter_side;
        if (side == 0) {
            fail("size: ConvNext needs shortest_edge");
        }
        const document_node* const fraction = find_value(document, {"crop_pct"});
        const int length =
            cvFloor(side / (fraction != nullptr ? read_crop_fraction(*fraction) : 0.875));
        return side < 384
                   ? pipeline{resize_shorter_side(length, options), make_center_crop({side, side})}
                   : pipeline{resize({side, side}, options)};
    }
    if (type.name == "Detr" && (size == nullptr || size->children.empty())) {
        const document_node* const max_size = find_value(document, {"max_size"});
        request.max_longer_side = max_size != nullptr ? read_side(*max_size) : 1333;
    }
    if (!request.exact.empty()) {
        return {resize(request.exact, options)};
    }
    return {request.max_longer_side > 0
                ? make_limited_resize(request.shorter_side, request.max_longer_side, options)
                : resize_shorter_side(request.shorter_side, options)};
}

void read_normalization(const document_node& document, const processor_type& type,
                        preprocessing& result) {
    const std::array means{cv::Vec3d::all(0.5), cv::Vec3d{0.485, 0.456, 0.406},
                           cv::Vec3d{0.48145466, 0.4578275, 0.40821073}};
    const std::array deviations{cv::Vec3d::all(0.5), cv::Vec3d{0.229, 0.224, 0.225},
                                cv::Vec3d{0.26862954, 0.26130258, 0.27577711}};
    const auto index = static_cast<std::size_t>(type.colors);
    const document_node* const mean = find_value(document, {"image_mean"});
    const document_node* const deviation = find_value(document, {"image_std"});
    result.mean = mean != nullptr ? read_color(*mean) : means.at(index);
    result.deviation = deviation != nullptr ? read_color(*deviation, true) : deviations.at(index);
}

}  // namespace

preprocessing read_transformers_config(const document_node& document) {
    const processor_type& type = read_type(document);
    require_known_keys(document);
    preprocessing result;
    if (read_flag(document, "do_resize", true)) {
        result.geometry = read_resize(document, type);
    }
    if (read_flag(document, "do_center_crop", type.crops)) {
        const document_node* const size = find_value(document, {"crop_size"});
        const cv::Size crop_size =
            size != nullptr ? read_size_request(*size, true).exact : cv::Size{224, 224};
        if (crop_size.empty()) {
            fail("crop_size: expected height and width");
        }
        result.geometry.push_back(make_center_crop(crop_size));
    }
    if (!read_flag(document, "do_rescale", true)) {
        result.white_level = 255;
    } else if (const document_node* const factor = find_value(document, {"rescale_factor"})) {
        result.white_level = 255 * read_color(*factor, true)[0];
    }
    if (read_flag(document, "do_normalize", true)) {
        read_normalization(document, type, result);
    }
    return result;
}

}  // namespace ferry::detail
