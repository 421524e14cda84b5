#pragma once

#include <boost/container/static_vector.hpp>

#include <ferry/route.hpp>
#include <ferry/timeline.hpp>

#include "transfer/copy_region.hpp"

namespace ferry::detail {

/// One pitched copy between host memory and an OpenCL buffer. It owns neither.
struct transfer_segment {
    ferry::direction direction;
    const compute::buffer* buffer;
    std::byte* host_base;  ///< The address to which the offset of `get_host_layout()` is added.
    copy_region region;

    [[nodiscard]] bool is_upload() const noexcept { return direction == ferry::direction::up; }
    [[nodiscard]] const plane_placement& get_host_layout() const noexcept {
        return is_upload() ? region.source : region.target;
    }
    [[nodiscard]] const plane_placement& get_device_layout() const noexcept {
        return is_upload() ? region.target : region.source;
    }
    /// See `copy_region::get_slice()`.
    [[nodiscard]] transfer_segment get_slice(std::size_t first_unit,
                                             std::size_t unit_count) const noexcept {
        return {direction, buffer, host_base, region.get_slice(first_unit, unit_count)};
    }
    /// Returns this segment with its host side replaced by packed rows at `staging_buffer`.
    [[nodiscard]] transfer_segment with_staging_buffer(std::byte* staging_buffer) const noexcept {
        return {direction, buffer, staging_buffer,
                is_upload() ? region.with_packed_source() : region.with_packed_target()};
    }
};

/// Returns the copy between `plane` of `image` and of `device_frame`, for `rows` of the frame. They
/// must start at an even row if the plane is subsampled.
[[nodiscard]] transfer_segment make_plane_segment(ferry::direction direction, const cv::Mat& image,
                                                  const frame& device_frame, int plane,
                                                  cv::Range rows);

/// The properties of a transfer that determine which transfer method is fastest.
struct transfer_properties {
    ferry::direction direction;
    std::size_t byte_count;
    bool is_host_memory;  ///< True if the `cv::Mat` was allocated by `host_mat()`.
    bool is_continuous;   ///< True if neither side has padding between rows.
};

/// A validated transfer between a `cv::Mat` and a frame. Both must outlive it.
struct transfer_request {
    /// Throws if the type or size of `image` does not match `device_frame`.
    transfer_request(ferry::direction direction, const cv::Mat& image, const frame& device_frame);

    /// Returns the category under which the timeline lists this transfer.
    [[nodiscard]] activity get_timeline_activity() const noexcept {
        return properties.direction == direction::up ? activity::upload : activity::download;
    }

    frame_use frame_access;
    transfer_properties properties;
    /// One segment for each plane, except that adjacent packed planes are merged.
    boost::container::static_vector<transfer_segment, 4> segments;
};

/// Gives `image` the size and type for a download of `source`, and returns its `cv::Mat` header.
[[nodiscard]] cv::Mat prepare_download(const frame& source, cv::OutputArray image);

/// Throws unless `image` holds the stacked planes of an image like `device_frame`.
void require_matching_size(const cv::Mat& image, const frame& device_frame);

}  // namespace ferry::detail
