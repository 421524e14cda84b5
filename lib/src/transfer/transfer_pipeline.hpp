#pragma once

#include <atomic>
#include <deque>
#include <functional>

#include "runtime/device_state.hpp"
#include "transfer/transfer_request.hpp"

namespace ferry::detail {

/// Overlaps the transfers of consecutive bands with each other, with the kernels between them, and
/// with the multithreaded host copies to and from pinned memory. It runs once.
///
/// No thread waits for another to start, so it also works if `cv::parallel_for_` runs serially.
class transfer_pipeline {
public:
    /// Enqueues the kernels of a band behind `uploads`, which may be empty. Returns the events that
    /// the band's downloads wait for. Bands are processed in order, on one thread that may not be
    /// the caller's.
    using band_function =
        std::function<compute::wait_list(std::size_t band, const compute::wait_list& uploads)>;

    /// The two queues may be the same.
    transfer_pipeline(compute::command_queue& upload_queue, compute::command_queue& download_queue)
        : upload_queue_{upload_queue}, download_queue_{download_queue} {}

    /// Starts a new band, to which add_transfer() adds.
    void add_band();

    /// Adds an upload or a download. It passes through the pinned memory at `staging_buffer`,
    /// unless that is null.
    void add_transfer(const transfer_segment& segment, std::byte* staging_buffer);

    /// Blocks until all transfers are complete. If it throws, commands that use the host memory may
    /// still be enqueued.
    void run(const band_function& process_band = {});

    /// Adds the transfers of a finished run to the timeline of `device`, if it has one.
    void record_timeline_entries(device_state& device) const;

private:
    struct transfer {
        transfer_segment segment;
        std::byte* staging_buffer;
        compute::event event{};
    };
    struct band {
        std::vector<transfer> uploads;
        std::vector<transfer> downloads;
        std::atomic<std::size_t> pending_upload_task_count = 0;
    };
    /// The part of a staging copy that one thread performs at a time.
    struct copy_task {
        const std::byte* source;
        std::byte* target;
        copy_region region;
        std::size_t band_index;
    };

    /// Makes all calls of the driver, which is slower if several threads do, and copies meanwhile.
    void run_driver_thread();
    void run_copy_thread();
    /// Returns true if task `index` exists, and its source holds its data.
    [[nodiscard]] bool has_ready_task(std::size_t index) const;
    /// Runs the next task if its data is ready, and otherwise yields.
    void try_run_task();
    void enqueue_band(std::size_t band_index);

    compute::command_queue& upload_queue_;
    compute::command_queue& download_queue_;
    band_function process_band_;
    std::deque<band> bands_;
    std::vector<copy_task> tasks_;  // Those of the uploads, to which run() appends the others.
    std::vector<copy_task> download_tasks_;
    std::size_t upload_task_count_ = 0;
    std::atomic<std::size_t> next_task_index_ = 0;
    std::atomic<std::size_t> downloaded_band_count_ = 0;
    std::atomic<bool> has_failed_ = false;
};

}  // namespace ferry::detail
