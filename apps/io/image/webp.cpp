// The encoder is libwebp's: libvips 8.14 discards the color of transparent pixels.

#include <webp/decode.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "io/image/exif.hpp"
#include "io/image/libvips.hpp"
#include "io/image/pixels.hpp"

namespace ferry::apps::image_io {
namespace {

void require_webp_success(bool is_success) {
    if (!is_success) {
        throw error{"libwebp could not encode the image"};
    }
}

WebPData view_as_webp_data(std::string_view bytes) {
    return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

std::string encode_webp_pixels(const cv::Mat& pixels, std::optional<int> quality) {
    WebPConfig config;
    WebPPicture picture;
    require_webp_success(WebPConfigInit(&config) && WebPPictureInit(&picture));
    const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> owner{&picture, WebPPictureFree};
    config.lossless = !quality;
    config.quality = quality.value_or(70);  // In lossless mode it is the compression effort.
    config.exact = 1;
    std::string bytes;
    picture.use_argb = 1;
    picture.width = pixels.cols;
    picture.height = pixels.rows;
    picture.custom_ptr = &bytes;
    picture.writer = [](const std::uint8_t* data, std::size_t size, const WebPPicture* source) {
        static_cast<std::string*>(source->custom_ptr)->append(data, data + size);
        return 1;
    };
    const auto import_pixels =
        pixels.channels() == 4 ? WebPPictureImportBGRA : WebPPictureImportBGR;
    require_webp_success(import_pixels(&picture, pixels.data, static_cast<int>(pixels.step)) &&
                         WebPEncode(&config, &picture));
    return bytes;
}

}  // namespace

stored_image decode_webp(const decode_request& request) {
    // libvips allocates the canvas while it reads the header, so its size is checked first.
    const std::string_view bytes = request.bytes;
    cv::Size size;
    require_intact(
        WebPGetInfo(view_as_webp_data(bytes).bytes, bytes.size(), &size.width, &size.height) != 0,
        "its header cannot be decoded");
    request.require_size(size.width, size.height);
    vips_image image = load_header(FERRY_VIPS(vips_webpload_buffer), bytes);
    if (const int index = request.select_page(FERRY_VIPS(vips_image_get_n_pages)(image.get()));
        index > 0) {
        image = load_header(FERRY_VIPS(vips_webpload_buffer), bytes, "page", index);
    }
    return {swap_red_and_blue(decode_pixels(image.get())), get_metadata(image.get())};
}

std::string encode_webp(const cv::Mat& pixels, const write_options& options) {
    const std::string encoded = encode_webp_pixels(pixels, options.quality);
    const WebPData input = view_as_webp_data(encoded);
    const std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)> mux{WebPMuxCreate(&input, 0),
                                                                 WebPMuxDelete};
    const auto add_chunk = [&](const char* type, std::string_view bytes) {
        const WebPData data = view_as_webp_data(bytes);
        require_webp_success(bytes.empty() ||
                             WebPMuxSetChunk(mux.get(), type, &data, 1) == WEBP_MUX_OK);
    };
    const image_metadata& metadata = options.metadata;
    add_chunk("ICCP", metadata.icc_profile);
    add_chunk("EXIF", metadata.exif.empty() && metadata.dpi ? make_resolution_exif(*metadata.dpi)
                                                            : metadata.exif);
    add_chunk("XMP ", metadata.xmp);
    WebPData output{};
    const std::unique_ptr<WebPData, decltype(&WebPDataClear)> owner{&output, WebPDataClear};
    require_webp_success(WebPMuxAssemble(mux.get(), &output) == WEBP_MUX_OK);
    return {reinterpret_cast<const char*>(output.bytes), output.size};
}

}  // namespace ferry::apps::image_io
