#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

// Raw access to TIFF directories, to move EXIF tags between a TIFF file and an EXIF block. libexif
// reads only the first 64 KiB of a file, and libtiff converts each tag to a type of its own.

namespace ferry::apps::image_io {

struct tiff_entry {
    int tag;
    int type;
    std::string_view value;
    std::endian order;

    /// The value of a tag that is one unsigned integer, such as the offset of a directory.
    [[nodiscard]] std::uint64_t get_integer() const;
    /// Whether it is a description, make, model, software, date, artist or copyright.
    [[nodiscard]] bool is_descriptive_text() const;
};

/// The entries of the directory at `offset` in TIFF or BigTIFF data, less any that are malformed.
[[nodiscard]] std::vector<tiff_entry> read_tiff_directory(std::string_view tiff,
                                                          std::uint64_t offset);

}  // namespace ferry::apps::image_io
