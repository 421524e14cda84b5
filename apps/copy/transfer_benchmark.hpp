#pragma once

#include <ferry/kernel.hpp>
#include <ferry/route.hpp>

#include "copy/buffer_rings.hpp"
#include "copy/results.hpp"

namespace ferry::apps {

/// Copies the image from `slot` of one ring to `slot` of another.
using copy_function = std::function<void(std::size_t slot)>;

/// One row that calls ferry::upload() or ferry::download().
struct ferry_transfer {
    ferry::direction direction{};
    std::string_view name;
    ring<cv::Mat> mats;
    route via{};
};

/// For each direction, lists the automatic route with each kind of host memory, then each forced
/// route.
[[nodiscard]] std::vector<ferry_transfer> list_ferry_transfers(const buffer_rings& memory);

/// The kernel in the middle of a round trip. During verification it inverts every byte. During
/// timing `row_bytes` is 0, but the kernel still takes the memory as an argument, so that no driver
/// can defer the transfer.
struct invert_kernel {
    ferry::kernel kernel;
    int row_count = 1;
    cl_ulong row_bytes = 0;

    /// `image_arguments` is a frame access, or a buffer with its offset and pitch.
    void operator()(const auto&... image_arguments) const {
        kernel({.items = {row_count, 1}, .group = {1, 1}}, image_arguments..., row_bytes);
    }
};

using round_trip_function = void (*)(const buffer_rings&, std::size_t slot, const invert_kernel&);

/// Adapts copies between rings to the benchmark harness. Each copy is verified as it is added,
/// against a destination in which every byte is wrong. Except within the host, it is timed until
/// the queue is empty, because a blocking write may return as soon as its source is reusable.
class transfer_benchmark {
public:
    /// If `selected_names` is not empty, rows with other names are skipped, except compute::copy.
    explicit transfer_benchmark(const buffer_rings& memory,
                                std::vector<std::string> selected_names = {});

    /// Adds a row that calls `copy(source, target)` on the slots of `sources` and `targets`.
    template <class Source, class Target>
    void add(transfer_type type, std::string_view name, const ring<Source>& sources,
             const ring<Target>& targets, const auto& copy) {
        add_row(type, name, targets.accessor,
                [=](std::size_t slot) { copy(sources[slot], targets[slot]); });
    }

    /// Adds an upload row that calls `write(mat, device_image)`, and a download row that calls
    /// `read(device_image, mat)`.
    void add_both_directions(std::string_view name, const ring<cv::Mat>& mats,
                             const auto& device_ring, auto write, auto read) {
        add(transfer_type::up, name, mats, device_ring, write);
        add(transfer_type::down, name, device_ring, mats, read);
    }

    /// An automatic route is first run until its autotuner has converged.
    void add(const ferry_transfer& transfer, const copy_function& copy);

    /// `round_trip` must apply its kernel to the image that `destination` accesses.
    void add_round_trip(std::string_view name, const ring_accessor& destination,
                        round_trip_function round_trip);

    /// Times the rows that were added since the last call, and appends them to `results`.
    void measure(seconds budget, image_results& results);

private:
    struct pending_row {
        transfer_type type{};
        std::function<route_selection()> converge{};  ///< Empty except for an automatic route.
    };

    [[nodiscard]] bool is_selected(std::string_view name) const;
    [[nodiscard]] std::size_t get_next_slot() { return call_count_++ % memory_.slot_count; }

    /// If `verified_copy` is not empty, it replaces `copy` during verification.
    void add_row(transfer_type type, std::string_view name, const ring_accessor& destination,
                 const copy_function& copy, const copy_function& verified_copy = {});

    const buffer_rings& memory_;
    std::vector<std::string> selected_names_;
    cv::Mat inverted_image_;
    cv::Mat readback_;
    /// All rows share one counter, so that each call gets the least recently used slot.
    std::size_t call_count_ = 0;
    benchmark benchmark_;
    std::vector<pending_row> rows_;
};

}  // namespace ferry::apps
