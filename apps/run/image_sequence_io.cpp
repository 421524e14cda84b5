#include "run/image_sequence_io.hpp"

#include <utility>

#include "run/image_output.hpp"

namespace ferry::apps {
namespace {

class image_source : public frame_source {
public:
    explicit image_source(input_image image) : image_{std::move(image)} {}

    std::optional<video::frame_header> read_header() override {
        if (image_.pixels.empty()) {
            return std::nullopt;
        }
        const image_spec& spec = image_.spec;
        return video::frame_header{{.format = spec.format,
                                    .size = spec.size,
                                    .bit_depth = spec.format.get_bit_depth(),
                                    .orientation = image_.orientation}};
    }

    bool read_pixels(cv::Mat& image, const std::stop_token& /*stop*/) override {
        image = std::exchange(image_.pixels, {});
        return true;
    }

private:
    input_image image_;
};

class image_sink : public frame_sink {
public:
    image_sink(frame_path_function get_path, plan_cache& plans, std::optional<int> quality)
        : get_path_{std::move(get_path)}, plans_{plans}, quality_{quality} {}

    plan select_plan(const video::frame_header& header) override {
        const video::frame_description& input = header.description;
        const plan fused_plan = plans_.get_plan({input.format, input.size}, {input.orientation});
        require_writable_output(get_path_(frame_count_), fused_plan.output());
        return fused_plan;
    }

    void write_frame(const cv::Mat& image, const image_spec& spec,
                     const video::frame_metadata* /*metadata*/) override {
        const std::filesystem::path file = get_path_(frame_count_++);
        require_writable_output(file, spec);
        write_output(file, image, spec.format, {.quality = quality_});
    }

private:
    frame_path_function get_path_;
    plan_cache& plans_;
    std::optional<int> quality_;
    std::uint64_t frame_count_ = 0;
};

}  // namespace

std::unique_ptr<frame_source> open_image_source(input_image image) {
    return std::make_unique<image_source>(std::move(image));
}

std::unique_ptr<frame_sink> open_image_sink(frame_path_function get_path, plan_cache& plans,
                                            std::optional<int> quality) {
    return std::make_unique<image_sink>(std::move(get_path), plans, quality);
}

}  // namespace ferry::apps
