#pragma once

#include "io/video/ffmpeg.hpp"
#include "io/video/module.hpp"

struct SwsContext;

// The correspondence between FFmpeg's pixel formats and color tags and ferry's formats.

namespace ferry::video {

/// The ferry format that holds `frame`, with its matrix, range and siting. Throws if the matrix is
/// not one of ferry's.
[[nodiscard]] format select_input_format(const AVFrame& frame);

/// The pixel format with the same memory layout, or AV_PIX_FMT_NONE. It ignores the range.
[[nodiscard]] AVPixelFormat to_pixel_format(const format& source);

/// Maps the yuvj formats to their yuv equivalents, and any other format to itself.
[[nodiscard]] AVPixelFormat remove_jpeg_range(AVPixelFormat source);

/// Planar YUV of `order` with `bit_depth` bits.
[[nodiscard]] format make_yuv_format(layout order, int bit_depth);

/// The three-plane layout with the subsampling of `source`: i444 unless that is 4:2:0 or 4:2:2.
[[nodiscard]] layout get_planar_layout(AVPixelFormat source);

[[nodiscard]] int get_bit_depth(AVPixelFormat source);
[[nodiscard]] bool has_flag(AVPixelFormat source, std::uint64_t flag);
[[nodiscard]] bool is_yuv(AVPixelFormat source);

/// The matrix that players assume for untagged video of that size.
[[nodiscard]] yuv_matrix get_default_matrix(cv::Size size);

/// Sets the matrix, range and chroma location of `encoder`. `input_matrix` is kept if it is
/// equivalent to that of `source`.
void set_color_tags(AVCodecContext& encoder, const format& source, AVColorSpace input_matrix);

/// Expands limited-range gray samples, in place, to the full range.
void expand_gray_range(const image_planes& pixels, const frame_description& description);

/// Converts on the host, for the pixel formats that ferry has no layout for.
class pixel_converter {
public:
    /// The result is aligned and padded, and valid until the next call.
    [[nodiscard]] const AVFrame& convert_frame(const AVFrame& source, AVPixelFormat target_format);

private:
    struct context_deleter {
        void operator()(SwsContext* context) const;
    };

    std::unique_ptr<SwsContext, context_deleter> context_;
    frame_ptr target_ = allocate_frame();
};

}  // namespace ferry::video
