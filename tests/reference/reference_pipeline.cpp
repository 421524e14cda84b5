#include "reference/reference_pipeline.hpp"

#include <format>
#include <utility>

namespace ferry::test {
namespace {

std::string describe_image(const format& pixel_format, cv::Size size) {
    return std::format("{}x{} {}", size.width, size.height, pixel_format.name());
}

}  // namespace

reference_pipeline::reference_pipeline(const ferry::format& input, plane_list planes)
    : input_format_{input},
      input_planes_{std::move(planes)},
      format_{get_decoded_format(input)},
      image_{decode_planes(input, input_planes_)},
      description_{describe_image(input, get_output_size())} {}

reference_pipeline& reference_pipeline::append_step(const step& library_step) {
    steps_.push_back(library_step);
    description_ +=
        ", " + library_step.name + " (" + describe_image(format_, get_output_size()) + ')';
    return *this;
}

border_model reference_pipeline::make_border_model(const sampling& options,
                                                   border default_border) const {
    if (format_.order == layout::depth) {
        return {};
    }
    border_model model{options.border.value_or(default_border)};
    std::ranges::transform(options.fill.with_alpha(get_max_value(format_.depth)),
                           model.fill.begin(), make_exact);
    return model;
}

}  // namespace ferry::test
