#include <list>

#include <ferry/host_memory.hpp>

#include "memory/host_pool.hpp"
#include "memory/mat_utilities.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {
namespace {

/// Allocates `cv::Mat`s from the `host_pool` to which it is bound, or else from the heap.
///
/// A `cv::Mat` keeps a raw pointer to its allocator indefinitely. Instances are therefore never
/// destroyed: when a device is destroyed, its allocator is unbound, and a later device reuses it.
class pool_allocator : public detail::shared_owner_allocator {
public:
    using shared_owner_allocator::allocate;

    /// Binds an unbound allocator, or a new one, to `pool`.
    static pool_allocator& bind_to_pool(detail::host_pool& pool) {
        static std::mutex mutex;
        static auto* const allocators = new std::list<pool_allocator>;
        const std::scoped_lock lock{mutex};
        for (pool_allocator& candidate : *allocators) {
            // A locked allocator is skipped, since its thread may be pinning memory for a long
            // time.
            const std::unique_lock candidate_lock{candidate.mutex_, std::try_to_lock};
            if (candidate_lock && candidate.pool_ == nullptr) {
                candidate.pool_ = &pool;
                return candidate;
            }
        }
        allocators->emplace_back().pool_ = &pool;
        return allocators->back();
    }

    void unbind() {
        const std::scoped_lock lock{mutex_};
        pool_ = nullptr;
    }

    cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, std::size_t* step,
                           cv::AccessFlag flags, cv::UMatUsageFlags usage) const override {
        const std::scoped_lock lock{mutex_};
        if (data == nullptr && pool_ != nullptr) {
            // cv::Mat::create has already filled in continuous steps.
            const std::size_t bytes = step[0] * sizes[0];
            if (const std::shared_ptr<void> pages = pool_->acquire(bytes)) {
                return make_mat_data(pages.get(), bytes, pages);
            }
        }
        return shared_owner_allocator::allocate(dims, sizes, type, data, step, flags, usage);
    }

private:
    mutable std::mutex mutex_;
    detail::host_pool* pool_ = nullptr;
};

/// Binds a `pool_allocator` to the `host_pool` of a device for the lifetime of that device.
struct allocator_binding {
    explicit allocator_binding(detail::device_state& device)
        : pool{device.get_service<detail::host_pool>()},
          allocator{pool_allocator::bind_to_pool(pool)} {}
    allocator_binding(const allocator_binding&) = delete;
    allocator_binding& operator=(const allocator_binding&) = delete;
    ~allocator_binding() { allocator.unbind(); }

    detail::host_pool& pool;
    pool_allocator& allocator;
};

}  // namespace

cv::Mat host_mat(const ferry::device& device) {
    cv::Mat image;
    image.allocator = &device.state().get_service<allocator_binding>().allocator;
    return image;
}

cv::Mat host_mat(const ferry::device& device, cv::Size size, int type) {
    format::of(type).require_size(size);
    auto& binding = device.state().get_service<allocator_binding>();
    const std::size_t budget = device.state().options.host_budget;
    const std::size_t row_bytes = static_cast<std::size_t>(size.width) * CV_ELEM_SIZE(type);
    const std::shared_ptr<void> pages = detail::call_opencl("allocating host memory", [&] {
        return row_bytes > budget / size.height ? nullptr
                                                : binding.pool.acquire(row_bytes * size.height);
    });
    if (!pages) {
        detail::fail(
            "a {}x{} {} image exceeds the host memory budget of {} bytes, of which {} are "
            "reserved; raise device_options::host_budget",
            size.width, size.height, format::of(type).name(), budget,
            binding.pool.get_usage().reserved_bytes);
    }
    cv::Mat image = detail::attach_owner({size, type, pages.get()}, pages);
    image.allocator = &binding.allocator;
    return image;
}

bool is_host_memory(const ferry::device& device, const cv::Mat& image) {
    return !image.empty() && device.state().get_service<detail::host_pool>().contains(image.data);
}

}  // namespace ferry
