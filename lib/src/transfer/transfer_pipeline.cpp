#include "transfer/transfer_pipeline.hpp"

#include <algorithm>
#include <thread>

#include <opencv2/core/utility.hpp>

#include "runtime/opencl.hpp"
#include "runtime/timeline_recorder.hpp"
#include "transfer/buffer_commands.hpp"
#include "transfer/host_copy.hpp"

namespace ferry::detail {
namespace {

// All threads copy small parts of the same band, so that the band is ready early.
constexpr std::size_t task_bytes = std::size_t{32} << 10;
// This many threads saturate PCIe 5 x16.
constexpr int max_thread_count = 12;

}  // namespace

void transfer_pipeline::add_band() {
    bands_.emplace_back();
}

void transfer_pipeline::add_transfer(const transfer_segment& segment, std::byte* staging_buffer) {
    band& current = bands_.back();
    (segment.is_upload() ? current.uploads : current.downloads)
        .push_back({segment, staging_buffer});
    if (staging_buffer == nullptr) {
        return;
    }
    const copy_region& region = segment.region;
    const std::size_t task_length = region.count_units_in(task_bytes);
    for (std::size_t first = 0; first < region.get_unit_count(); first += task_length) {
        if (segment.is_upload()) {
            tasks_.push_back({segment.host_base, staging_buffer,
                              region.with_packed_target().get_slice(first, task_length),
                              bands_.size() - 1});
            ++current.pending_upload_task_count;
        } else {
            download_tasks_.push_back({staging_buffer, segment.host_base,
                                       region.with_packed_source().get_slice(first, task_length),
                                       bands_.size() - 1});
        }
    }
}

void transfer_pipeline::run(const band_function& process_band) {
    process_band_ = process_band;
    // All uploads come first, so that no thread waits for a download while it could copy.
    upload_task_count_ = tasks_.size();
    tasks_.insert(tasks_.end(), download_tasks_.begin(), download_tasks_.end());
    const int useful_thread_count = static_cast<int>(tasks_.size() / 2);
    const int thread_count = std::min({cv::getNumThreads(), max_thread_count, useful_thread_count});
    if (thread_count <= 1) {
        run_driver_thread();
        return;
    }
    std::atomic_flag has_driver_thread;
    std::exception_ptr exception;
    cv::parallel_for_({0, thread_count}, [&](const cv::Range&) {
        if (has_driver_thread.test_and_set()) {
            run_copy_thread();
            return;
        }
        try {
            run_driver_thread();
        } catch (...) {
            exception = std::current_exception();
            has_failed_ = true;
        }
    });
    if (exception) {
        std::rethrow_exception(exception);
    }
}

void transfer_pipeline::run_driver_thread() {
    for (std::size_t index = 0; index < bands_.size(); ++index) {
        while (bands_[index].pending_upload_task_count > 0) {
            try_run_task();
        }
        enqueue_band(index);
    }
    for (const band& current : bands_) {
        for (const transfer& download : current.downloads) {
            while (has_ready_task(next_task_index_) && !is_finished(download.event)) {
                try_run_task();
            }
            wait_for(download.event);
        }
        ++downloaded_band_count_;
    }
    run_copy_thread();
    for (const band& current : bands_) {
        for (const transfer& upload : current.uploads) {
            wait_for(upload.event);
        }
    }
}

void transfer_pipeline::run_copy_thread() {
    while (next_task_index_ < tasks_.size() && !has_failed_) {
        try_run_task();
    }
}

bool transfer_pipeline::has_ready_task(std::size_t index) const {
    return index < upload_task_count_ ||
           (index < tasks_.size() && tasks_[index].band_index < downloaded_band_count_);
}

void transfer_pipeline::try_run_task() {
    std::size_t index = next_task_index_;
    if (!has_ready_task(index)) {
        std::this_thread::yield();  // Waking a sleeping thread would take longer than a band.
    } else if (next_task_index_.compare_exchange_weak(index, index + 1)) {
        const copy_task& task = tasks_[index];
        copy_rows_non_temporal(task.source, task.target, task.region);
        bands_[task.band_index].pending_upload_task_count -= index < upload_task_count_ ? 1 : 0;
    }
}

void transfer_pipeline::enqueue_band(std::size_t band_index) {
    // Returns the event of the last of `transfers`, which implies the others.
    const auto enqueue = [](std::vector<transfer>& transfers, compute::command_queue& queue,
                            const compute::wait_list& dependencies) {
        for (transfer& current : transfers) {
            read_or_write_buffer(queue,
                                 current.staging_buffer == nullptr
                                     ? current.segment
                                     : current.segment.with_staging_buffer(current.staging_buffer),
                                 &current.event, dependencies);
        }
        if (transfers.empty()) {
            return compute::wait_list{};
        }
        queue.flush();
        return compute::wait_list{transfers.back().event};
    };
    band& current = bands_[band_index];
    const compute::wait_list uploads = enqueue(current.uploads, upload_queue_, {});
    enqueue(current.downloads, download_queue_,
            process_band_ ? process_band_(band_index, uploads) : compute::wait_list{});
}

void transfer_pipeline::record_timeline_entries(device_state& device) const {
    for (const band& current : bands_) {
        for (const std::vector<transfer>* transfers : {&current.uploads, &current.downloads}) {
            for (const auto& [segment, staging_buffer, event] : *transfers) {
                record_timeline_entry(
                    device, segment.is_upload() ? activity::upload : activity::download,
                    to_string(staging_buffer == nullptr ? route::pinned : route::staged),
                    segment.region.get_byte_count(), event);
            }
        }
    }
}

}  // namespace ferry::detail
