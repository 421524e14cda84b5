#include "support/cuda.hpp"

#include <cstdlib>

#include "interop/cuda/cuda_device.hpp"

namespace ferry::test {
namespace {

using detail::cuda_function;

/// A copy of a frame and of the rest of its buffer in CUDA memory.
class cuda_mirror {
public:
    cuda_mirror(const cuda_stream& stream, const frame& original)
        : original_{original},
          bytes_(original.buffer().size()),
          memory_{allocate_cuda_memory(original.device(), bytes_.size())} {
        original.device().queue().enqueue_read_buffer(original.buffer(), 0, bytes_.size(),
                                                      bytes_.data());
        copy_bytes(memory_.get(), bytes_.data());
        std::vector<plane_placement> planes;
        planes.reserve(original.format().get_plane_count());
        for (int plane = 0; plane < original.format().get_plane_count(); ++plane) {
            planes.push_back({original.offset(plane), original.pitch(plane)});
        }
        mirror_ = stream.wrap(memory_.get(), original.format(), original.size(), planes);
    }

    [[nodiscard]] const frame& get_frame() const { return mirror_; }

    void copy_back() {
        copy_bytes(bytes_.data(), memory_.get());
        original_.device().queue().enqueue_write_buffer(original_.buffer(), 0, bytes_.size(),
                                                        bytes_.data());
    }

private:
    void copy_bytes(void* target, const void* source) const {
        cuda_function<void*, const void*, std::size_t>{"cuMemcpy"}(target, source, bytes_.size());
    }

    frame original_;
    std::vector<std::byte> bytes_;
    std::shared_ptr<void> memory_;
    frame mirror_;
};

}  // namespace

boost::unit_test::precondition require_cuda() {
    return boost::unit_test::precondition{
        [](boost::unit_test::test_unit_id /*unit*/) { return supports_cuda(device{}); }};
}

std::shared_ptr<void> allocate_cuda_memory(const device& gpu, std::size_t byte_count) {
    cuda_function<void*>{"cuCtxSetCurrent"}(
        gpu.state().get_service<detail::cuda_device>().get_context(nullptr));
    void* pointer = nullptr;
    cuda_function<void**, std::size_t>{"cuMemAlloc_v2"}(&pointer, byte_count);
    return {pointer,
            [](void* memory) { cuda_function<void*>{"cuMemFree_v2"}.call_unchecked(memory); }};
}

void run_on_tested_executor(const plan& steps, std::span<const frame> sources,
                            std::span<const frame> targets) {
    if (std::getenv("FERRY_TEST_CUDA") == nullptr) {
        steps.run_graph(sources, targets);
        return;
    }
    const cuda_stream stream{steps.device()};
    std::vector<cuda_mirror> mirrors;
    std::vector<frame> frames;
    for (const std::span<const frame> originals : {sources, targets}) {
        for (const frame& original : originals) {
            frames.push_back(mirrors.emplace_back(stream, original).get_frame());
        }
    }
    steps.run_graph(std::span{frames}.first(sources.size()),
                    std::span{frames}.last(targets.size()));
    std::ranges::for_each(mirrors, &cuda_mirror::copy_back);
}

}  // namespace ferry::test
