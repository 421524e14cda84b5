#include "io/image/tiff_directory.hpp"

#include <algorithm>
#include <array>

#include <tiffio.h>

#include "io/image/codec.hpp"

namespace ferry::apps::image_io {

std::uint64_t tiff_entry::get_integer() const {
    return read_integer(value, 0, std::min<std::size_t>(value.size(), 8), order);
}

bool tiff_entry::is_descriptive_text() const {
    constexpr std::array tags{TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,   TIFFTAG_MODEL,
                              TIFFTAG_SOFTWARE,         TIFFTAG_ARTIST, TIFFTAG_DATETIME,
                              TIFFTAG_COPYRIGHT};
    return type == TIFF_ASCII && std::ranges::contains(tags, tag);
}

std::vector<tiff_entry> read_tiff_directory(std::string_view tiff, std::uint64_t offset) {
    constexpr std::uint64_t max_entry_count = 512;
    const auto order = tiff.starts_with("II") ? std::endian::little : std::endian::big;
    const auto has_bytes = [&](std::uint64_t start, std::uint64_t count) {
        return start <= tiff.size() && count <= tiff.size() - start;
    };
    const bool is_big = read_integer(tiff, 2, 2, order) == TIFF_VERSION_BIG;
    const std::size_t word_size = is_big ? 8 : 4;
    const std::size_t count_size = is_big ? 8 : 2;
    // An entry is a 16-bit tag, a 16-bit type, a count, and a value or its offset.
    const std::size_t entry_size = 4 + 2 * word_size;
    std::vector<tiff_entry> entries;
    if (!has_bytes(offset, count_size)) {
        return entries;
    }
    std::uint64_t remaining =
        std::min(read_integer(tiff, offset, count_size, order), max_entry_count);
    for (offset += count_size; remaining > 0 && has_bytes(offset, entry_size);
         offset += entry_size, --remaining) {
        const auto type = static_cast<int>(read_integer(tiff, offset + 2, 2, order));
        const std::uint64_t size =
            read_integer(tiff, offset + 4, word_size, order) *
            (type <= TIFF_IFD8 ? TIFFDataWidth(static_cast<TIFFDataType>(type)) : 0);
        const std::uint64_t field = offset + 4 + word_size;
        const std::uint64_t start =
            size <= word_size ? field : read_integer(tiff, field, word_size, order);
        if (type != TIFF_NOTYPE && size > 0 && has_bytes(start, size)) {
            entries.emplace_back(static_cast<int>(read_integer(tiff, offset, 2, order)), type,
                                 tiff.substr(start, size), order);
        }
    }
    return entries;
}

}  // namespace ferry::apps::image_io
