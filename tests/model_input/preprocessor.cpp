// Tests read_preprocessor(). The expected sizes and offsets follow transformers 5 and timm 1.

#include "reference/test_utilities.hpp"
#include "support/file_fixture.hpp"

namespace ferry::test {
namespace {

struct preprocessor_fixture : device_fixture, file_fixture {
    [[nodiscard]] pipeline read_config(std::string_view json) const {
        return read_preprocessor(write_file("config.json", json));
    }

    /// Checks that `json` describes a resize to `resized`, a crop to `area`, and the normalization.
    void check_config(std::string_view json, cv::Size input, cv::Size resized, interpolation method,
                      cv::Rect area, const channel_values& mean,
                      const channel_values& deviation) const {
        BOOST_TEST_INFO_SCOPE(json);
        const cv::Mat image = make_noise(input, CV_8UC3);
        reference_pipeline reference{format::bgr8, {image}};
        reference.resize(resized, {.interpolation = method, .antialias = true})
            .crop(area)
            .convert(format::rgb32f);
        reference.append_point_step(clamp(0, 1), [](interval_pixel color) {
            std::ranges::transform(color, color.begin(),
                                   [](interval value) { return clamp_interval(value, 0, 1); });
            return color;
        });
        const cv::Mat tensor = run_on_host(gpu, read_config(json), image);
        BOOST_REQUIRE(tensor.size() == cv::Size(area.width, 3 * area.height));
        const int rows = area.height;
        BOOST_TEST(reference.normalize(mean, deviation)
                       .planar()
                       .check_output({tensor.rowRange(0, rows), tensor.rowRange(rows, 2 * rows),
                                      tensor.rowRange(2 * rows, 3 * rows)}));
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(preprocessor, preprocessor_fixture)

BOOST_AUTO_TEST_CASE(transformers_configurations_match_reference) {
    using enum interpolation;
    check_config(R"({"do_resize": true, "size": 8})", {21, 13}, {8, 8}, linear, {0, 0, 8, 8}, 0.5,
                 0.5);
    check_config(
        R"({"feature_extractor_type": "ConvNextFeatureExtractor", "size": 7, "crop_pct": 0.7,
                     "image_mean": [0.1, 0.2, 0.3], "image_std": [0.4, 0.5, 0.6]})",
        {30, 21}, {14, 10}, cubic, {3, 1, 7, 7}, {0.1, 0.2, 0.3}, {0.4, 0.5, 0.6});
    check_config(R"({"image_processor_type": "BitImageProcessor", "size": {"shortest_edge": 9},
                     "crop_size": {"height": 6, "width": 8}, "do_normalize": false, "do_rescale": false})",
                 {18, 25}, {9, 12}, cubic, {0, 3, 8, 6}, 0, 1.0 / 255);
    check_config(R"({"image_processor_type": "SiglipImageProcessor", "size": 8})", {21, 14},
                 {12, 8}, cubic, {0, 0, 12, 8}, 0.5, 0.5);
    check_config(R"({"image_processor_type": "DetrImageProcessorFast", "size": 8, "max_size": 13,
                     "do_flip_channel_order": false, "pad_size": null})",
                 {30, 14}, {13, 6}, linear, {0, 0, 13, 6}, {0.485, 0.456, 0.406},
                 {0.229, 0.224, 0.225});
}

BOOST_AUTO_TEST_CASE(timm_configuration_matches_reference) {
    check_config(
        R"({"architecture": "net", "pretrained_cfg": {"input_size": [3, 7, 7], "crop_pct": 0.7,
                     "interpolation": "bicubic", "mean": [0.1, 0.2, 0.3], "std": [0.4, 0.5, 0.6]}})",
        {30, 21}, {14, 10}, interpolation::cubic, {4, 2, 7, 7}, {0.1, 0.2, 0.3}, {0.4, 0.5, 0.6});
}

BOOST_AUTO_TEST_CASE(alpha_does_not_change_the_tensor) {
    const cv::Mat transparent = make_noise({21, 13}, CV_8UC4);
    cv::Mat opaque{transparent.size(), CV_8UC3};
    cv::mixChannels(transparent, opaque, {0, 0, 1, 1, 2, 2});
    const pipeline steps = read_config(R"({"size": 8})");
    BOOST_TEST(check_near(
        1e-5, run_on_host(gpu, steps, format::bgra8.with(alpha_mode::straight), transparent),
        run_on_host(gpu, steps, opaque)));
}

BOOST_AUTO_TEST_CASE(unsupported_settings_are_named) {
    for (const auto& [cause, json] :
         {std::pair{"config.json: do_flip_channel_order",
                    R"({"size": 8, "do_flip_channel_order": true})"},
          {"size_divisor", R"({"size": 8, "size_divisor": 32})"},
          {"resample: 5", R"({"size": 8, "resample": 5})"},
          {"size: max_height", R"({"size": {"max_height": 8}})"},
          {"size: expected an integer", R"({"size": 0})"},
          {"image_std", R"({"size": 8, "image_std": [1, 0, 1]})"},
          {"do_resize: expected true or false", R"({"size": 8, "do_resize": "no"})"},
          {"SamImageProcessor", R"({"image_processor_type": "SamImageProcessor"})"},
          {"preprocessor_config.json", R"({"model_type": "resnet"})"},
          {"expected a JSON object", "[1, 2]"}}) {
        FERRY_CHECK_ERROR(cause, read_config(json));
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
