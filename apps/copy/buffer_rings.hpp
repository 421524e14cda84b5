#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <boost/compute/buffer.hpp>
#include <opencv2/core/mat.hpp>

#include <ferry/device.hpp>
#include <ferry/frame.hpp>

namespace ferry::apps {

/// Writes and reads the slots of a ring, for initialization and verification. It is never timed.
struct ring_accessor {
    std::function<void(std::size_t slot, const cv::Mat& pixels)> write;
    /// Fills `pixels`, which must be continuous and have the size and type of the image.
    std::function<void(std::size_t slot, const cv::Mat& pixels)> read;
};

/// A shared handle to several copies of one image in one kind of memory. Successive timed calls use
/// successive slots, so that none finds its data in a cache. Every slot holds the same pixels, so a
/// ring can be both a source and a destination.
template <class Image>
struct ring {
    std::shared_ptr<std::vector<Image>> slots;
    ring_accessor accessor;

    Image& operator[](std::size_t slot) const { return (*slots)[slot]; }
};

/// The rings that the implementations for one image share. Accessors refer to this object, so it
/// must outlive them.
struct buffer_rings {
    /// Throws if `pixels` exceeds the maximum allocation size of `target_device`.
    buffer_rings(const ferry::device& target_device, const cv::Mat& pixels);
    buffer_rings(const buffer_rings&) = delete;
    buffer_rings& operator=(const buffer_rings&) = delete;

    /// Calls `allocate()` for each slot and writes `image` to it, so that the first timed call
    /// causes no page fault. The accessor calls `write(mat, slot_image)` and `read(slot_image,
    /// mat)`.
    template <class Image>
    [[nodiscard]] ring<Image> make_ring(auto allocate, auto write, auto read) const {
        const auto slots = std::make_shared<std::vector<Image>>();
        for (std::size_t slot = 0; slot < slot_count; ++slot) {
            write(image, slots->emplace_back(allocate()));
        }
        return {slots,
                {[=](std::size_t slot, const cv::Mat& pixels) { write(pixels, (*slots)[slot]); },
                 [=](std::size_t slot, const cv::Mat& pixels) { read((*slots)[slot], pixels); }}};
    }

    /// Without `allocate`, the slots are ordinary cv::Mat.
    [[nodiscard]] ring<cv::Mat> make_mat_ring(const std::function<cv::Mat()>& allocate = {}) const;
    /// The buffers are padded, so that a kernel can access the last bytes as a whole float16.
    [[nodiscard]] ring<compute::buffer> make_buffer_ring() const;

    ferry::device device;
    cv::Mat image;  ///< Continuous.
    std::size_t row_bytes;
    std::size_t byte_count;
    std::size_t slot_count;

    ring<cv::Mat> mats;
    ring<cv::Mat> regions;    ///< Each is a region of a larger cv::Mat.
    ring<cv::Mat> host_mats;  ///< Allocated by ferry::host_mat().
    ring<frame> frames;
    ring_accessor mapped_frames;  ///< Accesses `frames` through ferry::mapping.
    ring<compute::buffer> buffers;
};

}  // namespace ferry::apps
