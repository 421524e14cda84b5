// run_tensors(): selects the executor for the memory of the tensors, and stages the others.

#include <algorithm>

#include <boost/container/small_vector.hpp>

#include <ferry/transfer.hpp>

#include "execution/batch_layout.hpp"
#include "interop/tensor/strided_images.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

using detail::strided_images;
using image_list = boost::container::small_vector<strided_images, 2>;
using frame_list = boost::container::small_vector<frame, 2>;

/// Returns `input` with the size of the image in `tensor`, if its shape has one.
image_spec adopt_size(image_spec input, const tensor_view& tensor) {
    const std::size_t row_axis = input.format.planar ? 1 : 0;
    const auto is_length = [](std::int64_t length) { return length > 0 && length < 1 << 30; };
    if (tensor.shape.size() >= row_axis + 2 && std::ranges::all_of(tensor.shape, is_length)) {
        const cv::Size extent = cv::Size2l{tensor.shape[row_axis + 1], tensor.shape[row_axis]};
        input.size = input.format.planar ? extent : input.format.image_size(extent);
    }
    return input;
}

/// The tensors of one call, each of which holds images of an input or an output of a plan.
class tensor_run {
public:
    /// If `is_image_list`, each of `sources` is one image of the plan's only input, in any size.
    tensor_run(const plan& steps, std::span<const tensor_view> sources,
               std::span<const tensor_view> targets, CUstream_st* stream,
               bool is_image_list = false)
        : plan_{steps} {
        if ((is_image_list ? 1 : std::ssize(sources)) != steps.inputs() ||
            std::ssize(targets) != steps.get_output_count()) {
            detail::fail("there are {} sources and {} targets, expected {} and {}", sources.size(),
                         targets.size(), steps.inputs(), steps.get_output_count());
        }
        for (const tensor_view& source : sources) {
            sources_.emplace_back(
                source,
                is_image_list ? adopt_size(steps.input(), source) : steps.input(sources_.size()),
                "a source");
        }
        for (const tensor_view& target : targets) {
            targets_.emplace_back(target, steps.output(targets_.size()), "a target");
        }
        if (std::ranges::any_of(sources, &tensor_view::is_cuda) ||
            std::ranges::any_of(targets, &tensor_view::is_cuda)) {
            stream_.emplace(steps.device(), stream);
        }
    }

    void run_images() const {
        const int count = sources_.front().get_count();
        require_counts(count, count);
        if (!stream_) {
            run_on_host(count);
        } else if (count > 0) {
            run_on_stream(count);
        }
    }

    void run_crops(std::span<const cv::Rect> crops) const {
        const auto count = static_cast<int>(crops.size());
        require_counts(1, count);
        if (count > 0) {
            const frame_list batches = get_targets(count, true);
            plan_.run_graph_batch(get_source(0, 0), crops, {batches.data(), batches.size()});
            download_targets(batches, count, true);
        }
    }

    void run_image_list() const {
        const auto count = static_cast<int>(sources_.size());
        require_counts(1, count);
        if (count > 0) {
            std::vector<frame> images;
            images.reserve(count);
            for (std::size_t index = 0; index < sources_.size(); ++index) {
                images.push_back(get_source(index, 0));
            }
            const frame_list batches = get_targets(count, true);
            plan_.run_graph_batch(images, {batches.data(), batches.size()});
            download_targets(batches, count, true);
        }
    }

private:
    void require_counts(int source_count, int target_count) const {
        for (const strided_images& source : sources_) {
            source.require_count(source_count);
        }
        for (const strided_images& target : targets_) {
            target.require_count(target_count);
        }
    }

    void run_on_host(int count) const {
        // A run may write the source of a later one, which is then copied first.
        std::vector<cv::Mat> snapshots(count * sources_.size());
        for (std::size_t input = 0; count > 1 && input < sources_.size(); ++input) {
            const auto overlaps = [&](const strided_images& target) {
                return target.may_overlap(sources_[input]);
            };
            for (int index = 0; index < count && std::ranges::any_of(targets_, overlaps); ++index) {
                snapshots[index * sources_.size() + input] =
                    sources_[input].read_mat(index).clone();
            }
        }
        for (int index = 0; index < count; ++index) {
            run_image_on_host(
                index, std::span{snapshots}.subspan(index * sources_.size(), sources_.size()));
        }
    }

    /// Reads the sources whose `snapshots` are empty.
    void run_image_on_host(int index, std::span<const cv::Mat> snapshots) const {
        std::vector<cv::Mat> inputs;
        std::vector<cv::Mat> outputs;
        for (const cv::Mat& snapshot : snapshots) {
            inputs.push_back(snapshot.empty() ? sources_[inputs.size()].read_mat(index) : snapshot);
        }
        for (const strided_images& target : targets_) {
            outputs.push_back(target.view_mat(index));
        }
        plan_.run_graph(inputs, outputs);
        for (std::size_t output = 0; output < outputs.size(); ++output) {
            if (targets_[output].view_mat(index).empty()) {
                targets_[output].write_mat(outputs[output], index);
            }
        }
    }

    void run_on_stream(int count) const {
        frame_list inputs;
        for (int index = 0; index < count; ++index) {
            for (std::size_t input = 0; input < sources_.size(); ++input) {
                inputs.push_back(get_source(input, index));
            }
        }
        const bool is_batch = count > 1;
        const frame_list outputs = get_targets(count, is_batch);
        if (is_batch) {
            plan_.run_graph_batch({inputs.data(), inputs.size()}, {outputs.data(), outputs.size()});
        } else {
            plan_.run_graph({inputs.data(), inputs.size()}, {outputs.data(), outputs.size()});
        }
        download_targets(outputs, count, is_batch);
    }

    [[nodiscard]] frame allocate_frame(const image_spec& spec) const {
        return stream_ ? stream_->allocate(spec.format, spec.size)
                       : frame{plan_.device(), spec.format, spec.size};
    }

    /// Returns a frame over image `index` of source `input`, or its upload.
    [[nodiscard]] frame get_source(std::size_t input, int index) const {
        if (stream_ && sources_[input].is_cuda()) {
            return sources_[input].wrap_image(*stream_, index);
        }
        frame uploaded = allocate_frame(sources_[input].get_spec());
        upload(sources_[input].read_mat(index), uploaded);
        return uploaded;
    }

    /// Returns for each target a frame over it, or else one for download_targets().
    [[nodiscard]] frame_list get_targets(int count, bool is_batch) const {
        frame_list frames;
        for (const strided_images& target : targets_) {
            if (stream_ && target.is_cuda()) {
                frames.push_back(is_batch ? target.wrap_batch(*stream_)
                                          : target.wrap_image(*stream_, 0));
            } else {
                const image_spec spec = plan_.output(frames.size());
                frames.push_back(
                    allocate_frame(is_batch ? detail::get_batch_spec(spec, count) : spec));
            }
        }
        return frames;
    }

    void download_targets(const frame_list& frames, int count, bool is_batch) const {
        for (std::size_t output = 0; output < frames.size(); ++output) {
            const strided_images& target = targets_[output];
            for (int index = 0; index < count && !target.is_cuda(); ++index) {
                cv::Mat image = target.view_mat(index);
                const bool is_view = !image.empty();
                download(is_batch ? plan_.slot(frames[output], index, output) : frames[output],
                         image);
                if (!is_view) {
                    target.write_mat(image, index);
                }
            }
        }
    }

    const plan& plan_;
    image_list sources_;
    image_list targets_;
    std::optional<cuda_stream> stream_;  // Empty if all tensors are in the host's memory.
};

}  // namespace

void run_tensors(const plan& steps, std::span<const tensor_view> sources,
                 std::span<const tensor_view> targets, CUstream_st* stream) {
    tensor_run{steps, sources, targets, stream}.run_images();
}

void run_tensors(const plan& steps, const tensor_view& source, std::span<const cv::Rect> crops,
                 std::span<const tensor_view> targets, CUstream_st* stream) {
    tensor_run{steps, {&source, 1}, targets, stream}.run_crops(crops);
}

void run_tensor_batch(const plan& steps, std::span<const tensor_view> images,
                      std::span<const tensor_view> targets, CUstream_st* stream) {
    tensor_run{steps, images, targets, stream, true}.run_image_list();
}

}  // namespace ferry
