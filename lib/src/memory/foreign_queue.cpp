#include "memory/foreign_queue.hpp"

#include "memory/storage.hpp"

namespace ferry::detail {

foreign_queue* get_foreign_queue(const frame& image) {
    return frame_internals::get_storage(image).foreign.get();
}

frame allocate_on_same_queue(const frame& reference, const format& pixel_format, cv::Size size) {
    foreign_queue* const queue = get_foreign_queue(reference);
    return queue != nullptr ? queue->allocate_frame(pixel_format, size)
                            : frame{reference.device(), pixel_format, size};
}

}  // namespace ferry::detail
