#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <ferry/format.hpp>

#include "io/video/containers.hpp"

// The interface between ferry-run and the video module: plain data and abstract classes. Every
// function reports failure by a std::runtime_error that names the cause but not the file.

namespace ferry::video {

struct rational {
    int numerator = 1;
    int denominator = 1;

    bool operator==(const rational&) const = default;
};

/// The transform from stored to displayed pixels: a horizontal flip, then a rotation.
struct orientation {
    bool is_mirrored = false;
    int clockwise_degrees = 0;
    /// True for an image's EXIF orientation, which its reader has applied. False for a video's.
    bool is_from_exif = false;

    bool operator==(const orientation&) const = default;
};

/// The properties of a frame that select its plan.
struct frame_description {
    ferry::format format;
    cv::Size size;
    int bit_depth = 8;  ///< As stored in the file, which may be less than that of `format`.
    rational pixel_aspect{};
    video::orientation orientation{};

    bool operator==(const frame_description&) const = default;
};

struct image_planes {
    std::array<std::uint8_t*, 4> data{};
    std::array<int, 4> strides{};  ///< In bytes.
};

/// A frame's timestamp, color tags and side data. Opaque outside the module.
struct frame_metadata;

struct frame_header {
    frame_description description;
    std::shared_ptr<const frame_metadata> metadata{};  ///< Null unless a reader made the frame.
    double seconds = 0;  ///< The timestamp, if a reader made the frame.
};

/// What is left out is the driver's current setting.
struct capture_options {
    std::optional<cv::Size> size;
    std::optional<double> rate;
    std::string format;  ///< FFmpeg's name of a pixel format or codec.
};

class reader {
public:
    virtual ~reader() = default;

    /// Decodes the next frame. Returns nothing at the end.
    [[nodiscard]] virtual std::optional<frame_header> decode_frame() = 0;
    /// Copies the last decoded frame, in the format and size of its header. With
    /// `keeps_stored_values`, gray samples are not scaled to the full range, as depths require.
    virtual void copy_pixels(const image_planes& target, bool keeps_stored_values) = 0;
    /// Returns 0 if the count is unknown.
    [[nodiscard]] virtual std::uint64_t estimate_frame_count() const = 0;
};

/// The parts of an input file that are not to be written.
struct drop_options {
    bool audio = false;
    bool subtitles = false;
    bool chapters = false;
    bool attachments = false;
    bool data = false;
    bool extra_video = false;
    bool metadata = false;
    bool color_tags = false;
};

struct encoding_options {
    std::string codec;  ///< An encoder's or codec's name, a FourCC, or empty for the default.
    std::optional<int> quality;  ///< From 1 to 100.
    std::optional<double> rate;  ///< Frames per second. It replaces the input's timestamps.
    drop_options drop;
};

/// What the steps make of an input frame.
struct result_description {
    ferry::format format;
    cv::Size size;
    rational pixel_aspect{};
    bool is_converted = false;  ///< A step has selected `format`.
    bool is_warped = false;     ///< A step has moved pixels.
};

struct writer_settings {
    std::string path;
    video::container container;
    encoding_options encoding;
    result_description result;
    /// `result.format` is YUV, and its matrix, range and siting were left to the writer.
    bool selects_yuv_encoding = false;
    frame_header first_frame;
    /// The origin of the frames, or null. It is used only while the writer is being opened.
    const reader* source = nullptr;
    std::optional<std::uint64_t> max_frame_count;
};

class writer {
public:
    virtual ~writer() = default;

    /// The format that encode_frame() takes.
    [[nodiscard]] virtual format get_format() const = 0;
    /// `owner` keeps the pixels alive, and is released when the encoder no longer reads them.
    virtual void encode_frame(const image_planes& pixels, std::shared_ptr<void> owner,
                              const frame_metadata* metadata) = 0;
    /// Completes the file. Unless `is_input_complete`, the copied streams end with the last frame.
    virtual void finish(bool is_input_complete) = 0;
};

struct entry_points {
    /// With `ignores_errors`, damaged frames are concealed or skipped.
    std::unique_ptr<reader> (*open_file)(const std::string& path, bool ignores_errors);
    std::unique_ptr<reader> (*open_camera)(int index, const capture_options& options);
    /// Throws if the container or codec cannot hold the result or a part of the input.
    std::unique_ptr<writer> (*open_writer)(const writer_settings& settings);
};

}  // namespace ferry::video

/// The module's only exported symbol. It also routes FFmpeg's log away from standard error.
extern "C" [[gnu::visibility("default")]] const ferry::video::entry_points*
ferry_initialize_video();
