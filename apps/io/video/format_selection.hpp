#pragma once

#include "io/video/ffmpeg.hpp"
#include "io/video/module.hpp"

namespace ferry::video {

struct encoder_format {
    format pipeline_format;  ///< What the pipeline must write.
    /// What the encoder takes. If its layout differs, the host repacks each frame without loss.
    AVPixelFormat pixel_format = AV_PIX_FMT_NONE;
};

[[nodiscard]] bool is_lossless(const AVCodec& encoder);

/// True if the container or the bitstream records the matrix, range, primaries and transfer.
[[nodiscard]] bool stores_color_tags(const container& target, const AVCodec& encoder);

/// Throws if every format of the encoder would lose bit depth or alpha.
[[nodiscard]] encoder_format select_encoder_format(const writer_settings& settings,
                                                   const AVCodec& encoder);

}  // namespace ferry::video
