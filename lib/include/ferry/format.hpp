#pragma once

/// @file
/// Pixel formats, their names and the geometry of their planes.

#include <cstdint>
#include <string>
#include <string_view>

#include <opencv2/core/types.hpp>

namespace ferry {

/// The meaning of a pixel's channels, and their order in memory.
enum class layout : std::uint8_t {
    mono,        ///< One gray channel.
    pair,        ///< Two channels that are not a color, such as the x and y of a remap table.
    xyz,         ///< A 3D point or direction.
    xyzrgb,      ///< A point of three floats, followed by the bytes B, G, R and A.
    bgr,         ///< Blue, green and red.
    rgb,         ///< Red, green and blue.
    bgra,        ///< Blue, green, red and alpha.
    rgba,        ///< Red, green, blue and alpha.
    hsv,         ///< Hue, saturation and value, in the ranges that convert() states.
    lab,         ///< CIE L*a*b*, in the ranges that convert() states.
    depth,       ///< A distance, where 0 or NaN marks a missing reading.
    nv12,        ///< YUV 4:2:0: a Y plane, then a plane of U and V pairs. With 10 bits it is P010.
    nv21,        ///< Like `nv12`, with V before U.
    nv16,        ///< Like `nv12`, but 4:2:2.
    nv24,        ///< Like `nv12`, but 4:4:4.
    i420,        ///< YUV 4:2:0: one plane each for Y, U and V.
    i422,        ///< Like `i420`, but 4:2:2.
    i444,        ///< Like `i420`, but 4:4:4.
    yuyv,        ///< YUV 4:2:2, packed into one plane. The width must be even.
    uyvy,        ///< Like `yuyv`, with each chroma byte before its luma byte.
    bayer_rggb,  ///< A Bayer mosaic with rows R G and G B. Its width and height must be even.
    bayer_bggr,  ///< Like `bayer_rggb`, with rows B G and G R.
    bayer_gbrg,  ///< Like `bayer_rggb`, with rows G B and R G.
    bayer_grbg,  ///< Like `bayer_rggb`, with rows G R and B G.
};

/// The matrix that converts between YUV and RGB. ferry applies only the matrix: it changes neither
/// the transfer curve nor the primaries.
enum class yuv_matrix : std::uint8_t {
    bt601,      ///< ITU-R BT.601.
    bt709,      ///< ITU-R BT.709.
    bt2020,     ///< ITU-R BT.2020, with non-constant luminance.
    smpte240m,  ///< SMPTE 240M.
    fcc,        ///< The FCC's matrix for NTSC.
};

/// The range of YUV sample values.
enum class yuv_range : std::uint8_t {
    limited,  ///< At 8 bits, luma spans 16 to 235 and chroma 16 to 240.
    full,     ///< Samples span all values of their bit depth, as in JPEG.
};

/// The position of a subsampled chroma sample in its block of pixels, as in ITU-T H.273. Except
/// with `replicated`, chroma is interpolated linearly when it is decoded.
enum class chroma_siting : std::uint8_t {
    replicated,   ///< Each pixel takes the chroma of its own block, as in OpenCV.
    left,         ///< On the left column, between the rows. The default of H.264 and MPEG-2.
    center,       ///< Between the columns and between the rows, as in JPEG.
    top_left,     ///< On the top left pixel.
    top,          ///< On the top row, between the columns.
    bottom_left,  ///< On the bottom left pixel.
    bottom,       ///< On the bottom row, between the columns.
};

/// How warps and stencils treat the fourth channel of BGRA and RGBA.
enum class alpha_mode : std::uint8_t {
    independent,  ///< Like any other channel. This suits BGRx and premultiplied alpha.
    straight,     ///< As opacity, by which they weight the color of each pixel.
};

/// How a sensor packs the 10-bit, 12-bit or 14-bit samples of a row into bytes.
enum class sample_packing : std::uint8_t {
    none,  ///< Each sample is the low bits of a 16-bit word.
    /// MIPI CSI-2, as in V4L2's SRGGB12P. A block of 4 samples, or of 2 at 12 bits, has the high
    /// byte of each, and then their low bits.
    csi2,
    pfnc,  ///< GenICam's Mono12p: a stream of bits, with the least significant first.
    /// GigE Vision's Mono10Packed and Mono12Packed. The middle one of 3 bytes has the low bits of 2
    /// samples, one in each half.
    gige,
};

/// A pixel format.
///
/// Every layout except the YUV layouts and `xyzrgb` can be combined with any `cv::Mat` depth, as in
/// `format{layout::bgr, CV_64F}`. HSV and Lab are 8-bit or floats.
///
/// On the host, an image is one *stacked* `cv::Mat`, with its planes below each other as in OpenCV.
/// NV12 then has 1.5 times as many rows as the image, and planar RGB 3 times as many. For a packed
/// format it is `CV_8UC1`, with a column for each byte of a row.
struct format {
    layout order = layout::mono;  ///< The channels and their order.
    int depth = CV_8U;            ///< The `cv::Mat` depth of one sample.
    bool planar = false;  ///< One plane per channel. For `pair`, `xyz` and the RGB layouts only.
    yuv_matrix matrix = yuv_matrix::bt601;             ///< The color matrix. For YUV only.
    yuv_range range = yuv_range::limited;              ///< The sample range. For YUV only.
    chroma_siting siting = chroma_siting::replicated;  ///< The chroma position. For YUV only.
    alpha_mode alpha = alpha_mode::independent;  ///< The meaning of alpha. For BGRA and RGBA only.
    /// The number of significant bits in `CV_16U` YUV: 9 to 15, or 0 for all 16. They are the low
    /// bits of each sample in a layout with three planes, and the high bits in one with two. Mono
    /// and Bayer formats may have 10, 12 or 14, and then their white level is 2^bits - 1.
    int bits = 0;
    /// For mono and Bayer formats with `bits`. Unless it is `none`, `depth` must be `CV_8U`.
    sample_packing packing = sample_packing::none;

    /// Returns OpenCV's default interpretation of `mat_type`: mono, pair, BGR or BGRA for 1 to 4
    /// channels. Throws for more channels.
    [[nodiscard]] static format of(int mat_type);

    /// Parses `name`, ignoring case. It is the inverse of name(), and also accepts the names of
    /// FFmpeg, ROS, GenICam and libcamera, such as "yuv420p10le", "16UC1", "BayerRG12p" and
    /// "SRGGB10_CSI2P". Throws for an unknown `name`.
    [[nodiscard]] static format named(std::string_view name);

    /// Returns the name of the format.
    ///
    /// It is the ROS name if one exists: "bgr8", "mono16", "bayer_rggb8", "nv12". Other depths end
    /// in 8s, 16s, 32s, 16f, 32f or 64f. YUV with more than 8 bits has FFmpeg's name: "p010",
    /// "yuv422p12". Each member that differs from its default adds a suffix, as in
    /// "i420_bt709_full_left". The packings are "mono12_csi2p", "mono12p" and "mono12packed".
    [[nodiscard]] std::string name() const;

    /// Returns the number of channels of a decoded pixel, which is 3 for YUV and Bayer.
    [[nodiscard]] int channels() const noexcept;
    /// Returns true if `order` is one of the YUV layouts.
    [[nodiscard]] bool is_yuv() const noexcept;
    /// Returns true if `order` is one of the Bayer layouts.
    [[nodiscard]] bool is_bayer() const noexcept;
    /// Returns true for a Bayer mosaic, and for a mono format with `bits`.
    [[nodiscard]] bool is_raw() const noexcept;
    /// Returns true unless `packing` is `none`.
    [[nodiscard]] bool is_packed() const noexcept { return packing != sample_packing::none; }
    /// Returns the number of significant bits in one sample.
    [[nodiscard]] int get_bit_depth() const noexcept;

    /// Returns the number of planes, from 1 to 4.
    [[nodiscard]] int get_plane_count() const noexcept;
    /// Returns the `cv::Mat` type of the plane with index `plane`.
    [[nodiscard]] int plane_type(int plane) const noexcept;
    /// Returns the size of the plane with index `plane` in an image of `size`. The size of
    /// subsampled chroma is rounded up, and the width of a packed format counts bytes.
    [[nodiscard]] cv::Size plane_size(int plane, cv::Size size) const noexcept;

    /// Returns the size of the block of pixels that share a chroma sample, a Bayer pattern or
    /// packed bytes, such as 2x2 for NV12. The origin of a region must be a multiple of it. So must
    /// the size of an image, unless its chroma has separate planes.
    [[nodiscard]] cv::Size get_size_alignment() const noexcept;

    /// Throws unless this format is valid and an image in it can have `size`.
    void require_size(cv::Size size) const;

    /// Returns the type of the stacked `cv::Mat`.
    [[nodiscard]] int mat_type() const noexcept { return plane_type(0); }
    /// Returns the size of the stacked `cv::Mat` for an image of `size`. An odd width or height of
    /// subsampled YUV is padded by one pixel, whose value is unspecified.
    [[nodiscard]] cv::Size mat_size(cv::Size size) const noexcept;
    /// Returns the size of the unpadded image in a stacked `cv::Mat` of `stacked_size`. It is the
    /// inverse of mat_size(). Throws if no image has that `stacked_size`.
    [[nodiscard]] cv::Size image_size(cv::Size stacked_size) const;
    /// Returns a header for one plane of `stacked`, which holds an image of `size`. The header does
    /// not keep the pixels alive. Throws if `plane` is out of range, or if the type or size of
    /// `stacked` does not match.
    [[nodiscard]] cv::Mat get_plane(const cv::Mat& stacked, int plane, cv::Size size) const;

    /// Returns a copy with `planar` set.
    [[nodiscard]] constexpr format as_planar() const noexcept {
        return {order, depth, true, matrix, range, siting, alpha, bits, packing};
    }
    /// Returns a copy with `matrix` replaced by `new_matrix`.
    [[nodiscard]] constexpr format with(yuv_matrix new_matrix) const noexcept {
        return {order, depth, planar, new_matrix, range, siting, alpha, bits, packing};
    }
    /// Returns a copy with `range` replaced by `new_range`.
    [[nodiscard]] constexpr format with(yuv_range new_range) const noexcept {
        return {order, depth, planar, matrix, new_range, siting, alpha, bits, packing};
    }
    /// Returns a copy with `siting` replaced by `new_siting`.
    [[nodiscard]] constexpr format with(chroma_siting new_siting) const noexcept {
        return {order, depth, planar, matrix, range, new_siting, alpha, bits, packing};
    }
    /// Returns a copy with `alpha` replaced by `new_alpha`.
    [[nodiscard]] constexpr format with(alpha_mode new_alpha) const noexcept {
        return {order, depth, planar, matrix, range, siting, new_alpha, bits, packing};
    }

    /// Compares all members.
    bool operator==(const format&) const = default;

    static const format mono8;         ///< Gray, as `CV_8UC1`.
    static const format mono16;        ///< Gray, as `CV_16UC1`.
    static const format mono16f;       ///< Gray, as `CV_16FC1`.
    static const format mono32f;       ///< Gray, as `CV_32FC1`.
    static const format bgr8;          ///< BGR, as `CV_8UC3`.
    static const format bgr16;         ///< BGR, as `CV_16UC3`.
    static const format bgr16f;        ///< BGR, as `CV_16FC3`.
    static const format bgr32f;        ///< BGR, as `CV_32FC3`.
    static const format rgb8;          ///< RGB, as `CV_8UC3`.
    static const format rgb16;         ///< RGB, as `CV_16UC3`.
    static const format rgb16f;        ///< RGB, as `CV_16FC3`.
    static const format rgb32f;        ///< RGB, as `CV_32FC3`.
    static const format bgra8;         ///< BGRA, as `CV_8UC4`.
    static const format bgra16;        ///< BGRA, as `CV_16UC4`.
    static const format bgra32f;       ///< BGRA, as `CV_32FC4`.
    static const format rgba8;         ///< RGBA, as `CV_8UC4`.
    static const format rgba16;        ///< RGBA, as `CV_16UC4`.
    static const format rgba32f;       ///< RGBA, as `CV_32FC4`.
    static const format pair32f;       ///< Two channels, as `CV_32FC2`.
    static const format xyz32f;        ///< Points, as `CV_32FC3`.
    static const format xyzrgb32f;     ///< Colored points, as `CV_32FC4`.
    static const format hsv8;          ///< HSV, as `CV_8UC3`.
    static const format hsv32f;        ///< HSV, as `CV_32FC3`.
    static const format lab8;          ///< Lab, as `CV_8UC3`.
    static const format lab32f;        ///< Lab, as `CV_32FC3`.
    static const format depth16;       ///< Distances, as `CV_16UC1`.
    static const format depth32f;      ///< Distances, as `CV_32FC1`.
    static const format nv12;          ///< 8-bit YUV 4:2:0, planes Y and UV.
    static const format nv21;          ///< 8-bit YUV 4:2:0, planes Y and VU.
    static const format nv16;          ///< 8-bit YUV 4:2:2, planes Y and UV.
    static const format nv24;          ///< 8-bit YUV 4:4:4, planes Y and UV.
    static const format i420;          ///< 8-bit YUV 4:2:0, planes Y, U and V.
    static const format i422;          ///< 8-bit YUV 4:2:2, planes Y, U and V.
    static const format i444;          ///< 8-bit YUV 4:4:4, planes Y, U and V.
    static const format p010;          ///< 10-bit YUV 4:2:0, planes Y and UV.
    static const format yuyv;          ///< 8-bit YUV 4:2:2, packed as Y U Y V.
    static const format uyvy;          ///< 8-bit YUV 4:2:2, packed as U Y V Y.
    static const format bayer_rggb8;   ///< RGGB Bayer mosaic, as `CV_8UC1`.
    static const format bayer_bggr8;   ///< BGGR Bayer mosaic, as `CV_8UC1`.
    static const format bayer_gbrg8;   ///< GBRG Bayer mosaic, as `CV_8UC1`.
    static const format bayer_grbg8;   ///< GRBG Bayer mosaic, as `CV_8UC1`.
    static const format bayer_rggb16;  ///< RGGB Bayer mosaic, as `CV_16UC1`.
    static const format bayer_bggr16;  ///< BGGR Bayer mosaic, as `CV_16UC1`.
    static const format bayer_gbrg16;  ///< GBRG Bayer mosaic, as `CV_16UC1`.
    static const format bayer_grbg16;  ///< GRBG Bayer mosaic, as `CV_16UC1`.
};

inline constexpr format format::mono8{layout::mono, CV_8U};
inline constexpr format format::mono16{layout::mono, CV_16U};
inline constexpr format format::mono16f{layout::mono, CV_16F};
inline constexpr format format::mono32f{layout::mono, CV_32F};
inline constexpr format format::bgr8{layout::bgr, CV_8U};
inline constexpr format format::bgr16{layout::bgr, CV_16U};
inline constexpr format format::bgr16f{layout::bgr, CV_16F};
inline constexpr format format::bgr32f{layout::bgr, CV_32F};
inline constexpr format format::rgb8{layout::rgb, CV_8U};
inline constexpr format format::rgb16{layout::rgb, CV_16U};
inline constexpr format format::rgb16f{layout::rgb, CV_16F};
inline constexpr format format::rgb32f{layout::rgb, CV_32F};
inline constexpr format format::bgra8{layout::bgra, CV_8U};
inline constexpr format format::bgra16{layout::bgra, CV_16U};
inline constexpr format format::bgra32f{layout::bgra, CV_32F};
inline constexpr format format::rgba8{layout::rgba, CV_8U};
inline constexpr format format::rgba16{layout::rgba, CV_16U};
inline constexpr format format::rgba32f{layout::rgba, CV_32F};
inline constexpr format format::pair32f{layout::pair, CV_32F};
inline constexpr format format::xyz32f{layout::xyz, CV_32F};
inline constexpr format format::xyzrgb32f{layout::xyzrgb, CV_32F};
inline constexpr format format::hsv8{layout::hsv, CV_8U};
inline constexpr format format::hsv32f{layout::hsv, CV_32F};
inline constexpr format format::lab8{layout::lab, CV_8U};
inline constexpr format format::lab32f{layout::lab, CV_32F};
inline constexpr format format::depth16{layout::depth, CV_16U};
inline constexpr format format::depth32f{layout::depth, CV_32F};
inline constexpr format format::nv12{layout::nv12, CV_8U};
inline constexpr format format::nv21{layout::nv21, CV_8U};
inline constexpr format format::nv16{layout::nv16, CV_8U};
inline constexpr format format::nv24{layout::nv24, CV_8U};
inline constexpr format format::i420{layout::i420, CV_8U};
inline constexpr format format::i422{layout::i422, CV_8U};
inline constexpr format format::i444{layout::i444, CV_8U};
inline constexpr format format::p010{.order = layout::nv12, .depth = CV_16U, .bits = 10};
inline constexpr format format::yuyv{layout::yuyv, CV_8U};
inline constexpr format format::uyvy{layout::uyvy, CV_8U};
inline constexpr format format::bayer_rggb8{layout::bayer_rggb, CV_8U};
inline constexpr format format::bayer_bggr8{layout::bayer_bggr, CV_8U};
inline constexpr format format::bayer_gbrg8{layout::bayer_gbrg, CV_8U};
inline constexpr format format::bayer_grbg8{layout::bayer_grbg, CV_8U};
inline constexpr format format::bayer_rggb16{layout::bayer_rggb, CV_16U};
inline constexpr format format::bayer_bggr16{layout::bayer_bggr, CV_16U};
inline constexpr format format::bayer_gbrg16{layout::bayer_gbrg, CV_16U};
inline constexpr format format::bayer_grbg16{layout::bayer_grbg, CV_16U};

}  // namespace ferry
