#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <tiffio.h>

namespace ferry::apps::image_io {

/// A libtiff handle on a file in memory. It prints nothing.
class tiff_file {
public:
    /// Opens `bytes` for reading. They must outlive the object.
    explicit tiff_file(std::string_view bytes);
    /// Writes to `output` in a TIFFOpen() `mode`. It must outlive the object.
    tiff_file(std::string& output, const char* mode);
    tiff_file(const tiff_file&) = delete;
    tiff_file& operator=(const tiff_file&) = delete;
    ~tiff_file() = default;

    [[nodiscard]] TIFF* get() const { return handle_.get(); }

    /// A scalar tag, its default in the TIFF specification, or else `fallback`.
    template <typename Value = std::uint16_t>
    [[nodiscard]] Value get_field(std::uint32_t tag, Value fallback = 0) const {
        TIFFGetFieldDefaulted(get(), tag, &fallback);
        return fallback;
    }

private:
    void open_handle(const char* mode);
    [[nodiscard]] std::string_view get_contents() const { return output_ ? *output_ : input_; }

    std::string_view input_;
    std::string* output_ = nullptr;
    std::uint64_t position_ = 0;
    std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

/// Returns and clears the flag that libtiff, also within libvips, reported undecodable pixels on
/// this thread. Several codecs report that and then succeed.
[[nodiscard]] bool take_tiff_decode_error();

}  // namespace ferry::apps::image_io
