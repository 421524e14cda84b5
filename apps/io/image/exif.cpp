#include "io/image/exif.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <libexif/exif-data.h>

#include "io/image/codec.hpp"
#include "io/image/tiff_directory.hpp"

namespace ferry::apps::image_io {
namespace {

/// libexif's tag tree, which here never adds a tag or discards an unknown one.
class exif_tree {
public:
    explicit exif_tree(std::string_view exif = {}) {
        exif_data_unset_option(data_.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
        exif_data_unset_option(data_.get(), EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
        if (!exif.empty()) {
            const std::string prefixed = std::string{exif_prefix}.append(exif);
            exif_data_load_data(data_.get(), reinterpret_cast<const uchar*>(prefixed.data()),
                                prefixed.size());
        }
    }

    /// Empty if the tree has no tag.
    [[nodiscard]] std::string serialize() const {
        if (std::ranges::none_of(data_->ifd, &ExifContent::count)) {
            return {};
        }
        uchar* bytes = nullptr;
        unsigned size = 0;
        exif_data_save_data(data_.get(), &bytes, &size);
        const std::unique_ptr<uchar, void (*)(void*)> owner{bytes, std::free};
        return size > exif_prefix.size() ? std::string{bytes + exif_prefix.size(), bytes + size}
                                         : std::string{};
    }

    [[nodiscard]] ExifByteOrder get_byte_order() const {
        return exif_data_get_byte_order(data_.get());
    }
    void set_byte_order(ExifByteOrder order) { exif_data_set_byte_order(data_.get(), order); }

    [[nodiscard]] ExifEntry* find_entry(ExifIfd ifd, int tag) const {
        return exif_content_get_entry(data_->ifd[ifd], static_cast<ExifTag>(tag));
    }

    /// The first component of an unsigned integer or rational tag.
    [[nodiscard]] std::optional<double> get_number(ExifIfd ifd, int tag) const {
        const ExifEntry* const entry = find_entry(ifd, tag);
        if (entry == nullptr || entry->data == nullptr || entry->components == 0) {
            return std::nullopt;
        }
        switch (entry->format) {
        case EXIF_FORMAT_SHORT: return exif_get_short(entry->data, get_byte_order());
        case EXIF_FORMAT_LONG: return exif_get_long(entry->data, get_byte_order());
        case EXIF_FORMAT_RATIONAL: {
            const auto [numerator, denominator] = exif_get_rational(entry->data, get_byte_order());
            return denominator == 0 ? 0 : static_cast<double>(numerator) / denominator;
        }
        default: return std::nullopt;
        }
    }

    /// Adds or replaces a tag. `value` is in the tree's byte order.
    void set_entry(ExifIfd ifd, int tag, ExifFormat type, std::string_view value) {
        remove_entries(ifd, {tag});
        ExifEntry* const entry = exif_entry_new();
        entry->tag = static_cast<ExifTag>(tag);
        entry->format = type;
        entry->components = value.size() / exif_format_get_size(type);
        entry->size = value.size();
        entry->data = static_cast<uchar*>(std::malloc(value.size()));  // libexif frees it.
        std::ranges::copy(value, entry->data);
        exif_content_add_entry(data_->ifd[ifd], entry);
        exif_entry_unref(entry);
    }

    void set_number(ExifIfd ifd, int tag, ExifFormat type, double value) {
        const auto order =
            get_byte_order() == EXIF_BYTE_ORDER_INTEL ? std::endian::little : std::endian::big;
        if (type == EXIF_FORMAT_RATIONAL) {
            const int denominator = value < 4e5 ? 10'000 : 1;
            set_entry(ifd, tag, type,
                      encode_integer(std::llround(value * denominator), 4, order) +
                          encode_integer(denominator, 4, order));
        } else {
            set_entry(ifd, tag, type,
                      encode_integer(std::llround(value), exif_format_get_size(type), order));
        }
    }

    /// Changes a tag only if it is present.
    void update_number(ExifIfd ifd, int tag, ExifFormat type, double value) {
        if (find_entry(ifd, tag) != nullptr && get_number(ifd, tag) != value) {
            set_number(ifd, tag, type, value);
        }
    }

    void remove_entries(ExifIfd ifd, std::initializer_list<int> tags) {
        for (const int tag : tags) {
            if (ExifEntry* const entry = find_entry(ifd, tag)) {
                exif_content_remove_entry(data_->ifd[ifd], entry);
            }
        }
    }

    void remove_thumbnail() {
        ExifContent* const directory = data_->ifd[EXIF_IFD_1];
        while (directory->count > 0) {
            exif_content_remove_entry(directory, directory->entries[0]);
        }
        std::free(std::exchange(data_->data, nullptr));
        data_->size = 0;
    }

private:
    std::unique_ptr<ExifData, decltype(&exif_data_unref)> data_{exif_data_new(), exif_data_unref};
};

/// Updates the tags of an x resolution, its y resolution and their unit.
void update_resolution(exif_tree& tree, ExifIfd ifd, int x_tag, int y_tag, int unit_tag,
                       const image_changes& changes) {
    const auto x = tree.get_number(ifd, changes.swaps_axes ? y_tag : x_tag);
    const auto y = tree.get_number(ifd, changes.swaps_axes ? x_tag : y_tag);
    if (x && y && changes.scale) {
        tree.update_number(ifd, x_tag, EXIF_FORMAT_RATIONAL, *x * changes.scale->x);
        tree.update_number(ifd, y_tag, EXIF_FORMAT_RATIONAL, *y * changes.scale->y);
    } else if (changes.moves_pixels) {
        tree.remove_entries(ifd, {x_tag, y_tag, unit_tag});
    }
}

/// Removes a maker note that embeds a JPEG preview, or that would overflow a JPEG segment.
void remove_preview(exif_tree& tree) {
    constexpr std::size_t max_maker_note_size = 60'000;
    if (const ExifEntry* const entry = tree.find_entry(EXIF_IFD_EXIF, EXIF_TAG_MAKER_NOTE)) {
        const std::string_view note{reinterpret_cast<const char*>(entry->data), entry->size};
        if (note.size() > max_maker_note_size || note.contains("\xD8\xFF\xDB") ||
            note.contains("\xFF\xD8\xFF")) {
            tree.remove_entries(EXIF_IFD_EXIF, {EXIF_TAG_MAKER_NOTE});
        }
    }
}

/// Whether an ImageDescription is the array layout that ImageJ, OME or tifffile store there.
bool describes_layout(const tiff_entry& entry) {
    return entry.tag == EXIF_TAG_IMAGE_DESCRIPTION &&
           (entry.value.starts_with("ImageJ=") || entry.value.starts_with("<?xml") ||
            entry.value.starts_with("<OME") || entry.value.starts_with("{\"shape\""));
}

}  // namespace

void apply_exif_fields(image_metadata& metadata) {
    if (metadata.exif.starts_with(exif_prefix)) {
        metadata.exif.erase(0, exif_prefix.size());
    }
    const exif_tree tree{metadata.exif};
    const double orientation = tree.get_number(EXIF_IFD_0, EXIF_TAG_ORIENTATION).value_or(0);
    if (orientation >= 1 && orientation <= 8) {
        metadata.orientation = static_cast<int>(orientation);
    }
    const double unit = tree.get_number(EXIF_IFD_0, EXIF_TAG_RESOLUTION_UNIT).value_or(2);
    if (!metadata.dpi && (unit == 2 || unit == 3)) {
        metadata.dpi =
            convert_to_dpi(tree.get_number(EXIF_IFD_0, EXIF_TAG_X_RESOLUTION).value_or(0),
                           tree.get_number(EXIF_IFD_0, EXIF_TAG_Y_RESOLUTION).value_or(0),
                           unit == 2 ? meters_per_inch : 0.01);
    }
}

std::string update_exif(std::string_view exif, const image_changes& changes) {
    exif_tree tree{exif};
    tree.remove_thumbnail();
    remove_preview(tree);
    // These describe the source's encoding, or hold previews and copies of other metadata.
    tree.remove_entries(
        EXIF_IFD_0,
        {EXIF_TAG_BITS_PER_SAMPLE, EXIF_TAG_COMPRESSION, EXIF_TAG_PHOTOMETRIC_INTERPRETATION,
         EXIF_TAG_STRIP_OFFSETS, EXIF_TAG_SAMPLES_PER_PIXEL, EXIF_TAG_ROWS_PER_STRIP,
         EXIF_TAG_STRIP_BYTE_COUNTS, EXIF_TAG_PLANAR_CONFIGURATION, EXIF_TAG_SUB_IFDS,
         EXIF_TAG_YCBCR_SUB_SAMPLING, EXIF_TAG_XML_PACKET, EXIF_TAG_IMAGE_RESOURCES,
         EXIF_TAG_INTER_COLOR_PROFILE});
    tree.update_number(EXIF_IFD_0, EXIF_TAG_ORIENTATION, EXIF_FORMAT_SHORT, 1);
    const auto update_size = [&](ExifIfd ifd, int width_tag, int height_tag) {
        tree.update_number(ifd, width_tag, EXIF_FORMAT_LONG, changes.size.width);
        tree.update_number(ifd, height_tag, EXIF_FORMAT_LONG, changes.size.height);
    };
    update_size(EXIF_IFD_0, EXIF_TAG_IMAGE_WIDTH, EXIF_TAG_IMAGE_LENGTH);
    update_size(EXIF_IFD_EXIF, EXIF_TAG_PIXEL_X_DIMENSION, EXIF_TAG_PIXEL_Y_DIMENSION);
    update_size(EXIF_IFD_INTEROPERABILITY, EXIF_TAG_RELATED_IMAGE_WIDTH,
                EXIF_TAG_RELATED_IMAGE_LENGTH);
    update_resolution(tree, EXIF_IFD_0, EXIF_TAG_X_RESOLUTION, EXIF_TAG_Y_RESOLUTION,
                      EXIF_TAG_RESOLUTION_UNIT, changes);
    update_resolution(tree, EXIF_IFD_EXIF, EXIF_TAG_FOCAL_PLANE_X_RESOLUTION,
                      EXIF_TAG_FOCAL_PLANE_Y_RESOLUTION, EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT,
                      changes);
    if (changes.moves_pixels) {
        tree.remove_entries(EXIF_IFD_EXIF, {EXIF_TAG_SUBJECT_AREA, EXIF_TAG_SUBJECT_LOCATION});
    }
    if (!changes.keeps_field_of_view) {
        tree.remove_entries(EXIF_IFD_EXIF, {EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM});
    }
    return tree.serialize();
}

std::string make_resolution_exif(cv::Point2d dpi) {
    exif_tree tree;
    tree.set_number(EXIF_IFD_0, EXIF_TAG_X_RESOLUTION, EXIF_FORMAT_RATIONAL, dpi.x);
    tree.set_number(EXIF_IFD_0, EXIF_TAG_Y_RESOLUTION, EXIF_FORMAT_RATIONAL, dpi.y);
    tree.set_number(EXIF_IFD_0, EXIF_TAG_RESOLUTION_UNIT, EXIF_FORMAT_SHORT, 2);
    return tree.serialize();
}

std::string extract_exif(std::string_view tiff, std::uint64_t offset) {
    exif_tree tree;
    tree.set_byte_order(tiff.starts_with("II") ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA);
    std::size_t total_size = 0;
    const auto copy_entry = [&](ExifIfd ifd, const tiff_entry& entry) {
        // Entries may share their bytes, so their sum needs a bound.
        total_size += entry.value.size();
        if (entry.type <= EXIF_FORMAT_DOUBLE && total_size <= tiff.size() &&
            entry.tag != EXIF_TAG_INTEROPERABILITY_IFD_POINTER) {
            tree.set_entry(ifd, entry.tag, static_cast<ExifFormat>(entry.type), entry.value);
        }
    };
    const auto copy_directory = [&](ExifIfd ifd, const tiff_entry& pointer) {
        for (const tiff_entry& entry : read_tiff_directory(tiff, pointer.get_integer())) {
            copy_entry(ifd, entry);
        }
    };
    for (const tiff_entry& entry : read_tiff_directory(tiff, offset)) {
        if (entry.tag == EXIF_TAG_EXIF_IFD_POINTER) {
            copy_directory(EXIF_IFD_EXIF, entry);
        } else if (entry.tag == EXIF_TAG_GPS_INFO_IFD_POINTER) {
            copy_directory(EXIF_IFD_GPS, entry);
        } else if (entry.is_descriptive_text() && !describes_layout(entry)) {
            copy_entry(EXIF_IFD_0, entry);
        }
    }
    return tree.serialize();
}

}  // namespace ferry::apps::image_io
