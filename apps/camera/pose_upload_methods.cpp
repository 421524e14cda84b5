#include "camera/pose_upload_methods.hpp"

#include <array>
#include <cstring>
#include <memory>
#include <numeric>

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/detail/meta_kernel.hpp>
#include <boost/compute/iterator/constant_buffer_iterator.hpp>

#include "camera/transform_rays.cl.hpp"

namespace ferry::apps {
namespace {

using matrix = cv::Matx44f;

/// Launches a kernel of transform_rays.cl with plain Boost.Compute. The constructor sets every
/// argument except the last, which is the pose.
class compute_launcher {
public:
    compute_launcher(const ray_frames& rays, compute::kernel native_kernel)
        : queue{rays.camera_rays.device().queue()}, kernel_{std::move(native_kernel)} {
        for (const frame* argument : {&rays.camera_rays, &rays.world_rays}) {
            kernel_.set_arg(pose_index_++, argument->buffer());
            kernel_.set_arg(pose_index_++, cl_ulong{argument->offset()});
            kernel_.set_arg(pose_index_++, cl_ulong{argument->pitch()});
        }
        const cv::Size_<std::size_t> size = rays.camera_rays.size();
        global_size_ = {size.width, size.height};
        local_size_ = {std::gcd(size.width, std::size_t{64}), 1};
    }

    template <class Pose>
    void set_pose(const Pose& value) {
        kernel_.set_arg(pose_index_, value);
    }

    void launch() {
        // A launch that returns no event is the cheapest, and Boost.Compute has no function for it.
        if (const cl_int status =
                clEnqueueNDRangeKernel(queue, kernel_, 2, nullptr, global_size_.data(),
                                       local_size_.data(), 0, nullptr, nullptr)) {
            throw compute::opencl_error{status};
        }
    }

    compute::command_queue queue;

private:
    compute::kernel kernel_;
    std::size_t pose_index_ = 0;
    std::array<std::size_t, 2> global_size_{};
    /// Letting the driver select the local size would cost microseconds per launch.
    std::array<std::size_t, 2> local_size_{};
};

/// Keeps `memory` alive until the driver has destroyed `buffer`.
template <class T>
void attach_lifetime(compute::buffer& buffer, const std::shared_ptr<T>& memory) {
    buffer.set_destructor_callback([memory] {});
}

compute::buffer make_pose_buffer(const ferry::device& device, cl_mem_flags flags = 0,
                                 void* host = nullptr) {
    return compute::buffer{device.context(), sizeof(matrix), CL_MEM_READ_ONLY | flags, host};
}

compute::buffer make_host_page_buffer(const ferry::device& device) {
    struct alignas(4096) page {
        matrix value;
    };
    const auto host = std::make_shared<page>();
    compute::buffer buffer = make_pose_buffer(device, CL_MEM_USE_HOST_PTR, host.get());
    attach_lifetime(buffer, host);
    return buffer;
}

void upload_by_copy(compute::command_queue& queue, compute::buffer& target, const matrix& value) {
    compute::copy(std::begin(value.val), std::end(value.val),
                  compute::make_buffer_iterator<float>(target), queue);
}

void upload_by_write(compute::command_queue& queue, compute::buffer& target, const matrix& value) {
    queue.enqueue_write_buffer(target, 0, sizeof value, value.val);
}

void upload_by_map(compute::command_queue& queue, compute::buffer& target, const matrix& value) {
    void* const mapped =
        queue.enqueue_map_buffer(target, CL_MAP_WRITE_INVALIDATE_REGION, 0, sizeof value);
    std::memcpy(mapped, value.val, sizeof value);
    queue.enqueue_unmap_buffer(target, mapped);
}

/// A non-blocking write reads its source later, so each matrix is kept in a slot of a ring buffer.
class async_uploader {
public:
    void operator()(compute::command_queue& queue, compute::buffer& target, const matrix& value) {
        if (!values_) {
            values_ = std::make_shared<std::array<matrix, slot_count>>();
            attach_lifetime(target, values_);
        }
        const std::size_t slot = upload_count_++ % slot_count;
        if (write_events_[slot].get() != nullptr) {
            write_events_[slot].wait();
        }
        matrix& source = (*values_)[slot] = value;
        write_events_[slot] =
            queue.enqueue_write_buffer_async(target, 0, sizeof source, source.val);
    }

private:
    static constexpr std::size_t slot_count = 256;
    std::shared_ptr<std::array<matrix, slot_count>> values_;
    std::array<compute::event, slot_count> write_events_;
    std::size_t upload_count_ = 0;
};

template <class Upload>
transform_function make_buffer_method(compute_launcher transform, compute::buffer target,
                                      Upload upload_pose) {
    transform.set_pose(target);
    return [transform = std::move(transform), target = std::move(target),
            upload_pose = std::move(upload_pose)](const matrix& value) mutable {
        upload_pose(transform.queue, target, value);
        transform.launch();
    };
}

template <class Vector>
transform_function make_argument_method(compute_launcher transform) {
    return [transform = std::move(transform)](const matrix& value) mutable {
        Vector elements;
        for (int index = 0; index < matrix::channels; ++index) {
            elements[index] = value.val[index];
        }
        transform.set_pose(elements);
        transform.launch();
    };
}

/// Generates a kernel in which the iterator `first` declares the pose parameter and emits each read
/// of it. Boost.Compute's algorithms generate their kernels like this, but again for every call.
compute::kernel generate_iterator_kernel(const compute::constant_buffer_iterator<float>& first) {
    compute::detail::meta_kernel source{"transform_by_iterator"};
    source.add_function("transform_ray", std::string{embedded::transform_rays_cl});
    for (const std::string name : {"camera_rays", "world_rays"}) {
        source.add_arg<cl_uchar*>(compute::memory_object::global_memory, name);
        source.add_arg<cl_ulong>(name + "_offset");
        source.add_arg<cl_ulong>(name + "_pitch");
    }
    source << "transform_ray(FRAME_ARGUMENTS, (float16)(";
    for (int index = 0; index < matrix::channels; ++index) {
        source << (index == 0 ? "" : ", ") << first[source.expr<cl_uint>(std::to_string(index))];
    }
    source << "));\n";
    return source.compile(first.get_buffer().get_context());
}

transform_function make_iterator_method(const ray_frames& rays) {
    const compute::buffer target = make_pose_buffer(rays.camera_rays.device());
    const compute_launcher transform{rays, generate_iterator_kernel({target, 0})};
    return make_buffer_method(transform, target, async_uploader{});
}

transform_function make_constants_method(const ray_frames& rays) {
    const ferry::device& device = rays.camera_rays.device();
    return [rays, transform = kernel{device, embedded::transform_rays_cl, "transform_by_memory"},
            pose_constants = constants{device, matrix::eye()}](const matrix& value) mutable {
        pose_constants.update(value);
        transform({rays.camera_rays.size()}, reads(rays.camera_rays), writes(rays.world_rays),
                  pose_constants);
    };
}

/// The same launch as in main.cpp.
transform_function make_default_method(const ray_frames& rays) {
    const kernel transform{rays.camera_rays.device(), embedded::transform_rays_cl,
                           "transform_by_float16"};
    return [rays, transform](const matrix& value) {
        transform({rays.camera_rays.size()}, reads(rays.camera_rays), writes(rays.world_rays),
                  as_float16(value));
    };
}

}  // namespace

ray_frames::ray_frames(const ferry::device& device, const ferry::camera& camera)
    : camera_rays{device_camera{device, camera}.rays()},
      world_rays{device, format::xyz32f, {2 * camera.size().width, camera.size().height}} {}

std::vector<pose_upload_method> make_pose_upload_methods(const ray_frames& rays) {
    const ferry::device& device = rays.camera_rays.device();
    const auto program = compute::program::build_with_source(
        std::string{embedded::transform_rays_cl}, device.context());
    const auto make_kernel = [&](const char* name) {
        return compute_launcher{rays, program.create_kernel(name)};
    };
    const auto bind_buffer = [&](const compute::buffer& target, auto upload_pose) {
        return make_buffer_method(make_kernel("transform_by_memory"), target,
                                  std::move(upload_pose));
    };
    std::vector<pose_upload_method> methods{
        {"compute::copy", bind_buffer(make_pose_buffer(device), upload_by_copy)},
        {"enqueue_write_buffer", bind_buffer(make_pose_buffer(device), upload_by_write)},
        {"enqueue_write_buffer_async", bind_buffer(make_pose_buffer(device), async_uploader{})},
        {"map/unmap", bind_buffer(make_pose_buffer(device), upload_by_map)},
        {"USE_HOST_PTR", bind_buffer(make_host_page_buffer(device), upload_by_map)},
        {"ALLOC_HOST_PTR",
         bind_buffer(make_pose_buffer(device, CL_MEM_ALLOC_HOST_PTR), upload_by_map)},
        {"constant_buffer_iterator", make_iterator_method(rays)},
        {"float16", make_argument_method<compute::float16_>(make_kernel("transform_by_float16"))},
    };
    if (device.info().id.supports_extension("cl_khr_fp64")) {
        methods.push_back({"double16", make_argument_method<compute::double16_>(
                                           make_kernel("transform_by_double16"))});
    }
    methods.push_back({"ferry::constants", make_constants_method(rays)});
    methods.push_back({"default", make_default_method(rays)});
    return methods;
}

}  // namespace ferry::apps
