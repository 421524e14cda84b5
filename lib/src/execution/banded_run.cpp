#include "execution/banded_run.hpp"

#include <cmath>

#include <ferry/host_memory.hpp>

#include "compiler/bounds_inference.hpp"
#include "compiler/fused_kernel.hpp"
#include "memory/mat_utilities.hpp"
#include "memory/out_of_memory.hpp"
#include "memory/staging_pool.hpp"
#include "memory/storage.hpp"
#include "transfer/transfer_pipeline.hpp"

namespace ferry::detail {
namespace {

/// A multiple of the rows that a GPU's work-group writes, and of those in a block of chroma.
constexpr int band_alignment = 32;

/// A service of `device_state`. With these and the main queue, both directions and kernels overlap.
struct band_queues {
    explicit band_queues(device_state& device)
        : upload{device.make_queue()}, download{device.make_queue()} {}

    compute::command_queue upload;
    compute::command_queue download;
};

int get_input_count(const lowered_graph& graph) {
    return graph.first_temporary - static_cast<int>(graph.outputs.size());
}

/// Returns the rows of `area` in an image of `row_count` rows, with a margin for the rounding of
/// positions in floats. They start and end at a block of chroma.
cv::Range get_padded_rows(cv::Rect area, int row_count) {
    constexpr int margin = 2;
    return {std::max(area.y - margin, 0) / 2 * 2,
            std::min(static_cast<int>(round_up(area.br().y + margin, 2)), row_count)};
}

/// Adds the transfers and the staging memory of all bands to a pipeline.
class band_transfers {
public:
    band_transfers(const device& device, const lowered_graph& graph,
                   std::span<const cv::Mat> images)
        : images_{images}, input_count_{get_input_count(graph)} {
        std::size_t staging_bytes = 0;
        for (const cv::Mat& image : images) {
            const auto [pixels, size] = graph.images[frames_.size()];
            frames_.emplace_back(device, pixels, size);
            // A DMA engine is slow on short rows, which the staging copy packs.
            is_staged_.push_back(!is_host_memory(device, image) || !image.isContinuous());
            staging_bytes += is_staged_.back() ? get_pixel_data_bytes(frames_.back()) : 0;
        }
        if (staging_bytes > 0) {
            staging_ =
                device.state().get_service<staging_pool>().acquire(device.queue(), staging_bytes);
        }
    }

    [[nodiscard]] std::span<const frame> get_sources() const {
        return std::span{frames_}.first(input_count_);
    }
    [[nodiscard]] std::span<const frame> get_targets() const {
        return std::span{frames_}.subspan(input_count_);
    }

    void add_rows(transfer_pipeline& pipeline, int image, cv::Range rows) {
        const frame& device_frame = frames_[image];
        const direction transfer_direction = image < input_count_ ? direction::up : direction::down;
        for (int plane = 0; plane < device_frame.format().get_plane_count(); ++plane) {
            const transfer_segment segment =
                make_plane_segment(transfer_direction, images_[image], device_frame, plane, rows);
            pipeline.add_transfer(segment,
                                  is_staged_[image] ? staging_.get() + used_bytes_ : nullptr);
            used_bytes_ += is_staged_[image] ? segment.region.get_byte_count() : 0;
        }
    }

private:
    std::span<const cv::Mat> images_;
    int input_count_;
    std::vector<frame> frames_;
    std::vector<bool> is_staged_;
    std::shared_ptr<std::byte> staging_;
    std::size_t used_bytes_ = 0;
};

void run_in_bands(const device& device, const row_launcher& launch_rows, const lowered_graph& graph,
                  const band_layout& layout, std::span<const cv::Mat> images) {
    auto& [upload_queue, download_queue] = device.state().get_service<band_queues>();
    compute::command_queue& main_queue = device.queue();
    band_transfers transfers{device, graph, images};
    transfer_pipeline pipeline{upload_queue, download_queue};
    for (const auto& band : layout.bands) {
        pipeline.add_band();
        for (const auto& [image, rows] : band) {
            transfers.add_rows(pipeline, image, rows);
        }
    }
    const auto enqueue_kernels = [&](std::size_t band, const compute::wait_list& uploads) {
        if (!uploads.empty()) {
            main_queue.enqueue_barrier(uploads);
        }
        for (const auto& [image, rows] : layout.bands[band]) {
            launch_rows(transfers.get_sources(), transfers.get_targets(), image, rows);
        }
        const compute::wait_list computed{main_queue.enqueue_marker()};
        main_queue.flush();
        return computed;
    };
    try {
        // The frames come from a pool, where earlier commands may still use them.
        for (const frame& source : transfers.get_sources()) {
            frame_internals::get_storage(source).wait_for_conflicts(true);
        }
        upload_queue.enqueue_barrier(make_wait_list(std::array{main_queue.enqueue_marker()}));
        pipeline.run(enqueue_kernels);
    } catch (...) {
        // The transfers must end before their memory is freed.
        clFinish(upload_queue.get());
        clFinish(download_queue.get());
        throw;
    }
    pipeline.record_timeline_entries(device.state());
}

}  // namespace

bool supports_bands(const device& device) {
    constexpr cl_uint nvidia_vendor_id = 0x10de;
    return !device.info().unified_memory &&
           device.info().id.get_info<cl_uint>(CL_DEVICE_VENDOR_ID) == nvidia_vendor_id;
}

int select_band_count(const lowered_graph& graph) {
    double byte_count = 0;
    for (const auto& [pixels, size] : std::span{graph.images}.first(graph.first_temporary)) {
        byte_count += get_bytes_per_pixel(pixels) * size.width * size.height;
    }
    // More bands shorten the first upload and the last download, which overlap with nothing. But
    // the commands of each take as long as transferring `overhead_bytes`.
    constexpr double overhead_bytes = 800 << 10;
    constexpr double max_byte_count = 256 << 20;
    return byte_count > max_byte_count
               ? 1
               : std::max(static_cast<int>(std::sqrt(byte_count / overhead_bytes)), 1);
}

band_layout make_band_layout(const lowered_graph& graph, int band_count) {
    const int input_count = get_input_count(graph);
    std::vector<cv::Range> uploaded(input_count);
    band_layout layout{.bands = decltype(band_layout::bands)(band_count)};
    for (int index = 0; auto& band : layout.bands) {
        for (int output = input_count; output < graph.first_temporary; ++output) {
            const cv::Size size = graph.images[output].size;
            const auto get_first_row = [&](std::size_t band_index) {
                const std::size_t row = size.height * band_index / band_count;
                return std::min(static_cast<int>(round_up(row, band_alignment)), size.height);
            };
            const cv::Range rows{get_first_row(index), get_first_row(index + 1)};
            if (rows.empty()) {
                continue;
            }
            const std::vector<cv::Rect> areas =
                infer_bounds(graph, output, {0, rows.start, size.width, rows.size()});
            for (int input = 0; input < input_count; ++input) {
                if (areas[input].empty()) {
                    continue;
                }
                // The uploaded rows stay one interval, which may grow at both ends.
                const cv::Range required_rows =
                    get_padded_rows(areas[input], graph.images[input].size.height);
                cv::Range& uploaded_rows = uploaded[input];
                if (uploaded_rows.empty()) {
                    uploaded_rows = {required_rows.start, required_rows.start};
                }
                if (required_rows.start < uploaded_rows.start) {
                    band.push_back({input,
                                    {required_rows.start,
                                     std::exchange(uploaded_rows.start, required_rows.start)}});
                }
                if (required_rows.end > uploaded_rows.end) {
                    band.push_back(
                        {input,
                         {std::exchange(uploaded_rows.end, required_rows.end), required_rows.end}});
                }
            }
            band.push_back({output, rows});
        }
        ++index;
    }
    return layout;
}

bool try_run_in_bands(const device& device, const row_launcher& launch_rows,
                      const lowered_graph& graph, const band_layout& layout,
                      std::span<const cv::Mat> images) {
    return call_opencl("running a plan in bands", [&] {
        try {
            run_in_bands(device, launch_rows, graph, layout, images);
            return true;
        } catch (const compute::opencl_error& cause) {
            if (!is_out_of_memory(cause) && dynamic_cast<const pinning_error*>(&cause) == nullptr) {
                throw;
            }
        }
        trim_pools(device.state());
        return false;
    });
}

}  // namespace ferry::detail
