#include "fuzz/target.hpp"
#include "io/image/exif.hpp"
#include "io/image/read_image.hpp"
#include "io/image/xmp.hpp"

namespace ferry::fuzz {

/// Reads the bytes as an image file, and updates its metadata as a writer would.
void check_image(std::string_view bytes) {
    const auto image =
        read_as_file(bytes, [](const std::string& file) { return apps::read_image(file); });
    if (!image) {
        return;
    }
    const auto& [pixels, pixel_format, metadata] = *image;
    require(!pixels.empty() && pixels.size() == metadata.size, "metadata.size is the pixels' size");
    require(pixels.type() == pixel_format.mat_type() && pixels.channels() != 2,
            "the pixels are gray, BGR or BGRA, and match the format");
    require(metadata.orientation >= 1 && metadata.orientation <= 8, "orientation is from 1 to 8");

    const apps::image_io::image_changes changes{.size = {1, 1}, .scale = {}, .moves_pixels = true};
    apps::image_metadata updated;
    updated.exif = apps::image_io::update_exif(metadata.exif, changes);
    updated.xmp = apps::image_io::update_xmp(metadata.xmp, changes);
    apps::image_io::apply_exif_fields(updated);
    require(updated.orientation == 1, "updated EXIF data is upright");
}

}  // namespace ferry::fuzz
