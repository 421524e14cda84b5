#include "memory/mat_utilities.hpp"

#include <opencv2/core/check.hpp>

#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

/// Returns true if `image` is a view of memory that another object also refers to: a submatrix, a
/// wrapped pointer or a mapping. The `cv::Mat`s of both mappings and host_mat() are released by a
/// `shared_owner_allocator`, but only the latter have the member `allocator` set.
bool is_view(const cv::Mat& image) {
    return !image.empty() &&
           (image.isSubmatrix() || image.u == nullptr ||
            (image.allocator == nullptr &&
             dynamic_cast<const shared_owner_allocator*>(image.u->currAllocator)));
}

}  // namespace

cv::UMatData* shared_owner_allocator::allocate(int dims, const int* sizes, int type, void* data,
                                               std::size_t* step, cv::AccessFlag flags,
                                               cv::UMatUsageFlags usage) const {
    return cv::Mat::getStdAllocator()->allocate(dims, sizes, type, data, step, flags, usage);
}

bool shared_owner_allocator::allocate(cv::UMatData* data, cv::AccessFlag /*flags*/,
                                      cv::UMatUsageFlags /*usage*/) const {
    return data != nullptr;
}

void shared_owner_allocator::deallocate(cv::UMatData* data) const {
    const std::unique_ptr<std::shared_ptr<void>> memory_owner{
        static_cast<std::shared_ptr<void>*>(data->userdata)};
    delete data;
}

cv::UMatData* shared_owner_allocator::make_mat_data(void* data, std::size_t bytes,
                                                    std::shared_ptr<void> memory_owner) {
    // It is never destroyed, since a static cv::Mat may be released after all other statics.
    static const auto* const deallocator = new shared_owner_allocator;
    auto mat_data = std::make_unique<cv::UMatData>(deallocator);
    mat_data->data = mat_data->origdata = static_cast<uchar*>(data);
    mat_data->size = bytes;
    mat_data->userdata = new std::shared_ptr<void>{std::move(memory_owner)};
    return mat_data.release();
}

cv::Mat attach_owner(cv::Mat header, std::shared_ptr<void> memory_owner) {
    header.u = shared_owner_allocator::make_mat_data(header.data, get_span_bytes(header),
                                                     std::move(memory_owner));
    header.addref();
    return header;
}

void require_image(const cv::Mat& image) {
    if (image.empty()) {
        fail("the cv::Mat is empty, expected an image of at least 1x1 pixels");
    }
    if (image.dims > 2) {
        fail("the cv::Mat has {} dimensions, expected 2", image.dims);
    }
}

cv::Size get_image_size(const cv::Mat& image, const format& pixel_format) {
    require_image(image);
    if (image.type() != pixel_format.mat_type()) {
        fail("format {} needs a cv::Mat of type {}, got {}", pixel_format.name(),
             cv::typeToString(pixel_format.mat_type()), cv::typeToString(image.type()));
    }
    return pixel_format.image_size(image.size());
}

cv::Mat prepare_output(cv::OutputArray output, cv::Size size, int type) {
    if (!output.isMat()) {
        fail("the output must be a cv::Mat");
    }
    cv::Mat current = output.getMat();
    if (current.dims == 2 && current.size() == size && current.type() == type) {
        return current;
    }
    if (is_view(current) || output.fixedSize() || (output.fixedType() && output.type() != type)) {
        fail(
            "the output cv::Mat is {}x{} {}, expected {}x{} {}; it cannot be reallocated, since it "
            "is a region, a mapping, a wrapped pointer, a temporary or of fixed size or type",
            current.cols, current.rows, cv::typeToString(current.type()), size.width, size.height,
            cv::typeToString(type));
    }
    output.create(size, type);
    return output.getMat();
}

}  // namespace ferry::detail
