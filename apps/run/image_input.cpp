#include "run/image_input.hpp"

#include <format>

#include "common/file_error.hpp"
#include "common/files.hpp"
#include "common/size.hpp"
#include "io/image/pixels.hpp"
#include "run/orientation.hpp"

namespace ferry::apps {
namespace {

input_image read_raw(const std::filesystem::path& file, const raw_layout& raw) {
    const image_spec& spec = raw.spec;
    const std::size_t bytes = raw.get_byte_count();
    if (const std::uintmax_t file_size = get_readable_size(file); file_size != bytes) {
        throw file_error{file, std::format("has {} bytes, but a {} {} frame has {}", file_size,
                                           format_size(spec.size), spec.format.name(), bytes)};
    }
    cv::Mat pixels(spec.format.mat_size(spec.size), spec.format.mat_type());
    std::vector<std::byte> scratch;
    raw.read_frame(pixels, scratch, [&](std::span<std::byte> target) {
        read_file_into(file, target);
        return true;
    });
    return {pixels, spec};
}

input_image read_encoded(const std::filesystem::path& file, const input_options& options) {
    decoded_image image = read_image(file, {.page = options.page,
                                            .apply_orientation = options.applies_orientation,
                                            .keep_stored_values = options.is_depth});
    if (const int depth = image.format.depth;
        depth == CV_8S || depth == CV_32S || depth == CV_64F) {
        throw file_error{file,
                         std::format("steps cannot take {} samples; save the image with 8 or 16 "
                                     "unsigned bits, or as 32-bit floats",
                                     image.format.name())};
    }
    if (options.needs_straight_alpha && image.metadata.alpha == alpha_encoding::premultiplied) {
        image.pixels = image_io::divide_by_alpha(image.pixels);
        image.format.alpha = alpha_mode::straight;
        image.metadata.alpha = alpha_encoding::straight;
    }
    return {.pixels = image.pixels,
            .spec = {image.format, image.pixels.size()},
            .orientation = decode_exif_orientation(
                options.applies_orientation ? image.metadata.orientation : 1),
            .metadata = std::move(image.metadata)};
}

}  // namespace

image_spec apply_input_options(image_spec spec, const std::filesystem::path& file,
                               const input_options& options) {
    if (format& pixel_format = spec.format;
        options.is_depth && pixel_format.order != layout::depth) {
        if (pixel_format != format::mono16 && pixel_format != format::mono32f) {
            throw file_error{file,
                             "a depth image is mono16 or mono32f, not " + pixel_format.name()};
        }
        pixel_format.order = layout::depth;
    }
    return spec;
}

input_image read_input(const std::filesystem::path& file, const input_options& options) {
    input_image image = options.raw ? read_raw(file, *options.raw) : read_encoded(file, options);
    image.spec = apply_input_options(image.spec, file, options);
    return image;
}

}  // namespace ferry::apps
