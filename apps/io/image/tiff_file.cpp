#include "io/image/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>
#include <utility>

#include "io/image/codec.hpp"

namespace ferry::apps::image_io {
namespace {

thread_local bool has_tiff_decode_error = false;

/// Ignores errors in tags, which the pixels may not need, by the name of their `function`.
void record_tiff_error(thandle_t /*file*/, const char* function, const char* /*format*/,
                       va_list /*values*/) {
    const std::string_view name = function != nullptr ? function : "";
    has_tiff_decode_error |= std::ranges::none_of(std::array{"Dir", "Fetch", "Field"},
                                                  [&](auto word) { return name.contains(word); });
}

/// libjpeg reports missing data as a warning.
void record_tiff_warning(thandle_t /*file*/, const char* /*function*/, const char* format,
                         va_list values) {
    std::array<char, 128> text{};
    va_list copy;
    va_copy(copy, values);
    std::vsnprintf(text.data(), text.size(), format, copy);
    va_end(copy);
    has_tiff_decode_error |= std::string_view{text.data()}.contains("remature end");
}

}  // namespace

tiff_file::tiff_file(std::string_view bytes) : input_{bytes} {
    open_handle("r");
}

tiff_file::tiff_file(std::string& output, const char* mode) : output_{&output} {
    open_handle(mode);
}

void tiff_file::open_handle(const char* mode) {
    static std::once_flag once;
    std::call_once(once, [] {
        TIFFSetErrorHandler(nullptr);
        TIFFSetWarningHandler(nullptr);
        TIFFSetErrorHandlerExt(record_tiff_error);
        TIFFSetWarningHandlerExt(record_tiff_warning);
    });
    const auto read = [](thandle_t handle, void* data, tmsize_t size) -> tmsize_t {
        auto& self = *static_cast<tiff_file*>(handle);
        const std::string_view bytes = self.get_contents();
        const std::size_t count = bytes.copy(static_cast<char*>(data), size,
                                             std::min<std::size_t>(self.position_, bytes.size()));
        self.position_ += count;
        return count;
    };
    const auto write = [](thandle_t handle, void* data, tmsize_t size) -> tmsize_t {
        auto& self = *static_cast<tiff_file*>(handle);
        self.output_->resize(std::max<std::size_t>(self.output_->size(), self.position_ + size));
        self.output_->replace(self.position_, size, static_cast<const char*>(data), size);
        self.position_ += size;
        return size;
    };
    const auto seek = [](thandle_t handle, toff_t offset, int origin) -> toff_t {
        auto& self = *static_cast<tiff_file*>(handle);
        const toff_t base = origin == SEEK_END ? self.get_contents().size() : self.position_;
        return self.position_ = origin == SEEK_SET ? offset : base + offset;
    };
    const auto get_size = [](thandle_t handle) -> toff_t {
        return static_cast<tiff_file*>(handle)->get_contents().size();
    };
    handle_.reset(TIFFClientOpen(
        "image", mode, this, read, write, seek, [](thandle_t) { return 0; }, get_size, nullptr,
        nullptr));
    require_intact(handle_ != nullptr, "libtiff cannot open it");
}

bool take_tiff_decode_error() {
    return std::exchange(has_tiff_decode_error, false);
}

}  // namespace ferry::apps::image_io
