#include "execution/batch_layout.hpp"

#include <limits>
#include <utility>

#include "execution/host_images.hpp"
#include "memory/storage.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {

image_spec get_batch_spec(const image_spec& spec, int count) {
    const cv::Size slot_size = spec.format.mat_size(spec.size);
    const int max_count = std::numeric_limits<int>::max() / std::max(slot_size.height, 1);
    if (count < 1 || count > max_count) {
        fail("count is {}, expected 1 to {} slots", count, max_count);
    }
    return {spec.format.get_plane_count() > 1 ? format::of(spec.format.mat_type()) : spec.format,
            {slot_size.width, slot_size.height * count}};
}

frame get_slot(const frame& batch, int index, const image_spec& spec) {
    const cv::Size slot_size = spec.format.mat_size(spec.size);
    const int slot_count =
        batch.size().width == slot_size.width ? batch.size().height / slot_size.height : 0;
    if (index < 0 || index >= slot_count) {
        fail("batch has no slot {}: it is {}, which holds {} outputs of {}x{} {}", index,
             describe_frame(batch), slot_count, spec.size.width, spec.size.height,
             spec.format.name());
    }
    return remove_padding(batch.region({{0, index * slot_size.height}, slot_size}).as(spec.format),
                          spec);
}

std::vector<frame> get_slots(std::span<const image_spec> outputs, std::span<const frame> batches,
                             std::size_t count) {
    if (batches.size() != outputs.size()) {
        fail(
            "the number of batches is {}, expected {}; pass one for each output to "
            "run_graph_batch()",
            batches.size(), outputs.size());
    }
    std::vector<frame> slots;
    slots.reserve(count * batches.size());
    for (int index = 0; std::cmp_less(index, count); ++index) {
        for (std::size_t output_index = 0; output_index < outputs.size(); ++output_index) {
            slots.push_back(get_slot(batches[output_index], index, outputs[output_index]));
        }
    }
    return slots;
}

}  // namespace ferry::detail
