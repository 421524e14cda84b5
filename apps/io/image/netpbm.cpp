// PBM, PGM, PPM, PAM and PFM. libvips codes the raw samples, as one channel so that PAM needs no
// loader of its own. Text is parsed here: libvips 8.14 accepts a truncated PBM or plain file,
// misreads CR LF before the raster and plain PBM without spaces, and reports only a file's first
// image.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <span>

#include "io/image/libvips.hpp"
#include "io/image/pixels.hpp"

namespace ferry::apps::image_io {
namespace {

constexpr std::string_view whitespace = " \t\n\v\f\r";

void skip_line(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
}

/// Consumes whitespace, comments, and then a token of at most `max_size` characters.
std::string_view read_token(std::string_view& text, std::size_t max_size = 64) {
    while (!text.empty() && (text[0] == '#' || whitespace.contains(text[0]))) {
        text[0] == '#' ? skip_line(text) : text.remove_prefix(1);
    }
    const std::string_view token =
        text.substr(0, std::min(text.substr(0, max_size).find_first_of(" \t\n\v\f\r#"), max_size));
    require_intact(!token.empty(), "it ends where a value is expected");
    text.remove_prefix(token.size());
    return token;
}

template <typename Number = unsigned>
Number read_number(std::string_view& text, std::size_t max_size = 64) {
    const std::string_view token = read_token(text, max_size);
    Number value{};
    const auto [end, status] = std::from_chars(token.data(), token.data() + token.size(), value);
    require_intact(status == std::errc{} && end == token.data() + token.size(),
                   "a value is not a number");
    return value;
}

struct netpbm_header {
    char kind = 0;  ///< The character after 'P'.
    unsigned width = 0;
    unsigned height = 0;
    unsigned channel_count = 1;
    unsigned maxval = 1;
    float scale = 1;  ///< Of a PFM. It is negative for little-endian samples.
    bool is_cmyk = false;
    std::string_view raster;

    [[nodiscard]] bool is_plain() const { return kind <= '3'; }
    [[nodiscard]] bool is_bitmap() const { return kind == '1' || kind == '4'; }
    [[nodiscard]] bool is_float() const { return kind == 'F' || kind == 'f'; }
    [[nodiscard]] cv::Size get_size() const { return cv::Size_<unsigned>{width, height}; }
    [[nodiscard]] int get_bit_count() const {
        if (is_float()) {
            return 32;
        }
        const int integer_bits = maxval > 255 ? 16 : 8;
        return is_bitmap() ? 1 : integer_bits;
    }
};

void read_pam_fields(std::string_view& text, netpbm_header& header) {
    for (std::string_view key = read_token(text); key != "ENDHDR"; key = read_token(text)) {
        if (key == "WIDTH") {
            header.width = read_number(text);
        } else if (key == "HEIGHT") {
            header.height = read_number(text);
        } else if (key == "DEPTH") {
            header.channel_count = read_number(text);
        } else if (key == "MAXVAL") {
            header.maxval = read_number(text);
        } else {
            require_intact(key == "TUPLTYPE", "its PAM header has an unknown key");
            header.is_cmyk = text.starts_with(" CMYK");
            skip_line(text);
        }
    }
}

/// Consumes one image.
netpbm_header read_netpbm_header(std::string_view& text, const decode_request& request) {
    netpbm_header header;
    header.kind = read_token(text).back();
    if (header.kind == '7') {
        read_pam_fields(text, header);
    } else {
        header.channel_count = std::string_view{"36F"}.contains(header.kind) ? 3 : 1;
        header.width = read_number(text);
        header.height = read_number(text);
        if (header.is_float()) {
            header.scale = read_number<float>(text);
        } else if (!header.is_bitmap()) {
            header.maxval = read_number(text);
        }
    }
    request.require_size(header.width, header.height);
    require_intact(header.maxval > 0 && header.maxval <= 65'535 && std::isnormal(header.scale),
                   "maxval is outside 1 to 65535, or the scale is 0 or not finite");
    require_channel_count(header.channel_count, header.is_cmyk);
    const std::size_t row_size =
        (std::size_t{header.width} * header.channel_count * header.get_bit_count() + 7) / 8;
    const std::size_t size = header.is_plain() ? text.size() - 1 : row_size * header.height;
    if (text.starts_with('#')) {
        skip_line(text);
    }
    // One whitespace character precedes the raster, or CR LF if the file's size shows that.
    const std::size_t start = text.starts_with("\r\n") && text.size() == size + 2 ? 2 : 1;
    header.raster = header.is_plain() ? text : get_bytes(text, start, size);
    text.remove_prefix(header.is_plain() ? text.size() : start + size);
    return header;
}

/// Whether another image follows in `text`, after optional whitespace.
bool has_next_image(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
    return is_netpbm(text);
}

cv::Mat decode_plain_samples(const netpbm_header& header) {
    std::string_view text = header.raster;
    const std::size_t count = std::size_t{header.width} * header.height * header.channel_count;
    require_intact(count <= text.size(), "it has fewer samples than its header states");
    cv::Mat pixels(header.get_size(), CV_16UC(static_cast<int>(header.channel_count)));
    for (ushort& sample : std::span{pixels.ptr<ushort>(), count}) {
        sample = read_number<ushort>(text, header.is_bitmap() ? 1 : 64);
        require_intact(sample <= header.maxval, "a sample exceeds maxval");
    }
    pixels.convertTo(pixels, header.maxval > 255 ? CV_16U : CV_8U);
    return header.is_bitmap() ? cv::Mat{pixels == 0} : pixels;  // 1 is black.
}

cv::Mat decode_raw_samples(const netpbm_header& header) {
    const unsigned width = header.width * header.channel_count;
    std::string bytes = std::format("P5 {} {} {}\n", width, header.height, header.maxval);
    if (header.is_float()) {
        bytes = std::format("Pf {} {} {}\n", width, header.height, header.scale);
    } else if (header.is_bitmap()) {
        bytes = std::format("P4 {} {}\n", width, header.height);
    }
    bytes += header.raster;
    const vips_pointer<VipsSource> source{
        FERRY_VIPS(vips_source_new_from_memory)(bytes.data(), bytes.size())};
    VipsImage* image = nullptr;
    require_intact(FERRY_VIPS(vips_ppmload_source)(source.get(), &image, "access",
                                                   VIPS_ACCESS_SEQUENTIAL, nullptr) == 0,
                   "its samples cannot be decoded");
    return decode_pixels(vips_image{image}.get()).reshape(static_cast<int>(header.channel_count));
}

/// Returns the raster without a header. Floats are in the host's byte order.
std::string encode_raw_samples(const cv::Mat& pixels) {
    const cv::Mat samples = swap_red_and_blue(pixels).reshape(1);
    const vips_pointer<VipsTarget> target{FERRY_VIPS(vips_target_new_to_memory)()};
    if (FERRY_VIPS(vips_ppmsave_target)(wrap_pixels(samples, {}).get(), target.get(), "format",
                                        VIPS_FOREIGN_PPM_FORMAT_PNM, nullptr) != 0) {
        throw error{"libvips could not encode the image"};
    }
    std::size_t size = 0;
    const auto* const bytes =
        static_cast<const char*>(FERRY_VIPS(vips_blob_get)(target->blob, &size));
    return {bytes + size - view_bytes(samples).size(), bytes + size};
}

int get_maxval(const cv::Mat& pixels) {
    return pixels.depth() == CV_8U ? 255 : 65'535;
}

}  // namespace

bool is_netpbm(std::string_view bytes) {
    return bytes.size() > 2 && bytes[0] == 'P' &&
           std::string_view{"1234567Ff"}.contains(bytes[1]) &&
           (bytes[2] == '#' || whitespace.contains(bytes[2]));
}

stored_image decode_netpbm(const decode_request& request) {
    std::string_view text = request.bytes;
    netpbm_header header;
    int page_count = 0;
    do {
        const netpbm_header next = read_netpbm_header(text, request);
        if (++page_count == request.options.page.value_or(1)) {
            header = next;
        }
    } while (has_next_image(text));
    std::ignore = request.select_page(page_count);
    cv::Mat pixels = header.is_plain() ? decode_plain_samples(header) : decode_raw_samples(header);
    if (header.is_float()) {
        cv::flip(pixels, pixels, 0);  // libvips ignores that PFM is bottom-up.
        pixels.convertTo(pixels, -1, 1.0 / std::abs(header.scale));
    } else if (!header.is_bitmap() && !request.options.keep_stored_values) {
        scale_to_full_range(pixels, header.maxval);
    }
    return {header.is_cmyk ? convert_cmyk(pixels, {}) : swap_red_and_blue(pixels)};
}

std::string encode_pnm(const cv::Mat& pixels, const write_options& /*options*/) {
    return std::format("P{}\n{} {}\n{}\n", pixels.channels() == 1 ? 5 : 6, pixels.cols, pixels.rows,
                       get_maxval(pixels)) +
           encode_raw_samples(pixels);
}

std::string encode_pam(const cv::Mat& pixels, const write_options& /*options*/) {
    constexpr std::array tuple_types{"GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"};
    return std::format("P7\nWIDTH {}\nHEIGHT {}\nDEPTH {}\nMAXVAL {}\nTUPLTYPE {}\nENDHDR\n",
                       pixels.cols, pixels.rows, pixels.channels(), get_maxval(pixels),
                       tuple_types.at(pixels.channels() - 1)) +
           encode_raw_samples(pixels);
}

std::string encode_pfm(const cv::Mat& pixels, const write_options& /*options*/) {
    cv::Mat samples;
    pixels.convertTo(samples, CV_32F);
    cv::flip(samples, samples, 0);
    return std::format("P{}\n{} {}\n{}\n", pixels.channels() == 1 ? 'f' : 'F', pixels.cols,
                       pixels.rows, std::endian::native == std::endian::little ? -1 : 1) +
           encode_raw_samples(samples);
}

}  // namespace ferry::apps::image_io
