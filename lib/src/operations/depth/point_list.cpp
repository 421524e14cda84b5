#include <limits>

#include <ferry/point_list.hpp>
#include <ferry/transfer.hpp>

#include "execution/graph_cache.hpp"
#include "memory/async_write_buffer.hpp"
#include "operations/depth/depth_steps.hpp"
#include "operations/points/point_frames.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {
namespace {

frame allocate_point_storage(const device& device, const format& point_format,
                             cv::Size cloud_size) {
    if (point_format != format::xyz32f && point_format != format::xyzrgb32f) {
        detail::fail("point_format must be xyz32f or xyzrgb32f, got {}", point_format.name());
    }
    point_format.require_size(cloud_size);
    if (cv::Size2l{cloud_size}.area() > std::numeric_limits<int>::max()) {
        detail::fail("cloud_size {}x{} has too many points, expected at most {}", cloud_size.width,
                     cloud_size.height, std::numeric_limits<int>::max());
    }
    return {device, point_format, {cloud_size.area(), 1}};
}

}  // namespace

struct point_list::state {
    state(const device& device, const format& point_format, cv::Size cloud_size)
        : storage{allocate_point_storage(device, point_format, cloud_size)},
          count{device, detail::count_format, {1, 1}} {
        detail::call_opencl("initializing the count of a point list", [&] {
            device.state().get_service<detail::async_write_buffer>().enqueue_write(
                count, 0, std::array<std::byte, sizeof(int)>{});
        });
    }

    frame storage;
    frame count;
    detail::graph_cache compaction;
};

point_list::point_list(const device& device, const format& point_format, cv::Size cloud_size)
    : state_{std::make_shared<state>(device, point_format, cloud_size)} {}

const frame& point_list::storage() const noexcept {
    return state_->storage;
}

const frame& point_list::count() const noexcept {
    return state_->count;
}

int point_list::size() const {
    int size = 0;
    download(count(), cv::Mat(1, 1, CV_32S, &size));
    return size;
}

frame point_list::points() const {
    const int width = size();
    return width > 0 ? storage().region({0, 0, width, 1}) : frame{};
}

void compact(const frame& cloud, const point_list& points) {
    const format& point_format = points.storage().format();
    detail::require_type(cloud, point_format);
    detail::require_separate_buffers(cloud, points.storage());
    detail::require_capacity(points, cloud.size());
    const frame& storage = points.storage();
    points.state_->compaction.run(
        storage.device(), std::array{cloud.as(point_format), points.count()}, storage, {},
        [&](graph& steps) {
            return steps.add_steps({0}, {detail::make_compaction_step(storage.size().width, false)},
                                   {{1}});
        });
}

cv::Mat download(const point_list& source) {
    const frame points = source.points();
    return points.empty() ? cv::Mat(1, 0, source.storage().format().mat_type()) : download(points);
}

}  // namespace ferry
