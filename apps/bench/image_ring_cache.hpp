#pragma once

#include <algorithm>
#include <format>
#include <list>

#include <opencv2/core.hpp>

#include "bench/inputs.hpp"

namespace ferry::apps::bench {

/// The operations on one library's images in one kind of memory.
template <class Image>
struct memory_space {
    std::function<Image(const image_spec&)> allocate;
    std::function<void(const cv::Mat&, const Image&)> write;  ///< Blocks.
    std::function<void(const Image&, cv::Mat&)> read;         ///< Blocks.
    std::function<void(const Image&, const Image&)> copy;
    std::function<void()> finish;

    /// Returns a new image with a copy of `pixels`.
    [[nodiscard]] Image make_image(const cv::Mat& pixels) const {
        if (pixels.empty()) {
            return {};
        }
        Image image = allocate({format::of(pixels.type()), pixels.size()});
        write(pixels, image);
        return image;
    }
};

/// Returns a host image of `spec` in which every channel has `value`.
[[nodiscard]] inline cv::Mat make_filled_mat(const image_spec& spec, double value) {
    cv::Mat image(spec.format.mat_size(spec.size), spec.format.mat_type());
    image.reshape(1).setTo(value);
    return image;
}

/// Provides rings of sources and targets that a benchmark rotates through, to defeat the hardware's
/// caches. It keeps the most recently used rings for the next cases.
template <class Image>
class image_ring_cache {
public:
    struct image_set {
        std::vector<Image> sources;
        Image target;
        std::vector<Image> extra_targets;
    };

    explicit image_ring_cache(memory_space<Image> memory) : memory_{std::move(memory)} {}

    [[nodiscard]] const memory_space<Image>& get_memory() const { return memory_; }

    /// Every returned image has been written, so that no page fault occurs during the timing.
    [[nodiscard]] std::vector<image_set> get_ring(const benchmark_inputs& inputs,
                                                  std::size_t length) {
        const bool is_region = inputs.job->uses_regions;
        std::vector<image_set> ring(length);
        for (std::size_t input = 0; input < inputs.sources.size(); ++input) {
            const std::string role =
                std::to_string(input) + (inputs.workload.make_source ? inputs.job->name : "");
            const auto& sources =
                get_copies(role, inputs.get_input(input), inputs.sources[input], is_region, length);
            for (std::size_t index = 0; index < length; ++index) {
                ring[index].sources.push_back(sources[index]);
            }
        }
        const auto& targets =
            get_copies("target", inputs.ferry_operation.output, {}, is_region, length);
        for (std::size_t index = 0; index < length; ++index) {
            ring[index].target = targets[index];
        }
        const std::vector<image_spec>& extra_outputs = inputs.ferry_operation.extra_outputs;
        for (std::size_t output = 0; output < extra_outputs.size(); ++output) {
            const auto& extra_targets = get_copies(std::format("extra target {}", output),
                                                   extra_outputs[output], {}, is_region, length);
            for (std::size_t index = 0; index < length; ++index) {
                ring[index].extra_targets.push_back(extra_targets[index]);
            }
        }
        memory_.finish();
        return ring;
    }

private:
    static constexpr std::size_t capacity = 6;

    struct cache_entry {
        std::string key;
        std::vector<Image> images;
    };

    [[nodiscard]] Image allocate_region(const image_spec& spec) const {
        const cv::Rect area{{5, 3}, spec.size};  // Both the offset and the pitch are unaligned.
        const Image parent = memory_.allocate({spec.format, spec.size + cv::Size{13, 8}});
        if constexpr (std::is_same_v<Image, frame>) {
            return parent.region(area);
        } else {
            return parent(area);
        }
    }

    /// Returns at least `count` copies of `pixels`. If `pixels` is empty, new images hold zeros.
    const std::vector<Image>& get_copies(const std::string& role, const image_spec& spec,
                                         const cv::Mat& pixels, bool is_region, std::size_t count) {
        const std::string key = std::format("{} {} {}x{} {}", role, spec.format.name(),
                                            spec.size.width, spec.size.height, is_region);
        if (const auto entry = std::ranges::find(entries_, key, &cache_entry::key);
            entry != entries_.end()) {
            entries_.splice(entries_.begin(), entries_, entry);
        } else {
            entries_.resize(std::min(entries_.size(), capacity - 1));
            entries_.push_front({key, {}});
        }
        std::vector<Image>& images = entries_.front().images;
        while (images.size() < count) {
            const Image image = is_region ? allocate_region(spec) : memory_.allocate(spec);
            if (images.empty()) {
                memory_.write(pixels.empty() ? make_filled_mat(spec, 0) : pixels, image);
            } else {
                memory_.copy(images.front(), image);
            }
            images.push_back(image);
        }
        return images;
    }

    memory_space<Image> memory_;
    std::list<cache_entry> entries_;  ///< The most recently used comes first.
};

}  // namespace ferry::apps::bench
