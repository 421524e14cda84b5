// Graphs and plans.

#include <boost/container/small_vector.hpp>

#include "tensors.hpp"

namespace ferry::python {
namespace {

using handle_list = std::span<const nb::handle>;
using crop_list = std::optional<std::vector<cv::Rect>>;

/// Runs `steps` from `sources` into `targets`, or into new tensors if there are none, and returns
/// the targets. It uses the current stream of the first CUDA tensor among the targets and sources.
/// If `is_image_list`, the sources are the images of one batch.
std::vector<tensor> run_plan(const plan& steps, handle_list sources, handle_list targets,
                             const crop_list& crops, bool is_image_list = false) {
    std::vector<tensor> tensors;  // The targets, and then the sources.
    tensors.reserve(sources.size() + steps.get_output_count());
    for (const nb::handle target : targets) {
        tensors.emplace_back(target, true);
    }
    for (const nb::handle source : sources) {
        tensors.emplace_back(source, false);
    }
    if (targets.empty() && !sources.empty()) {
        const tensor first = tensors.front();
        const auto item_count = static_cast<int>(crops ? crops->size() : sources.size());
        const std::optional<int> batch_size =
            crops || is_image_list ? item_count : get_batch_size(first.get_view(), steps.input());
        for (int index = 0; index < steps.get_output_count(); ++index) {
            const image_spec spec = [&] {
                const gil_release released;
                return steps.output(index);
            }();
            tensors.emplace(tensors.begin() + index,
                            first.allocate_like(steps.device(), spec, batch_size), true);
        }
    }
    const auto first_cuda =
        std::ranges::find_if(tensors, [](const tensor& item) { return item.get_view().is_cuda; });
    CUstream_st* const stream = first_cuda != tensors.end() ? first_cuda->get_stream() : nullptr;
    boost::container::small_vector<tensor_view, 2> views;
    for (const tensor& item : tensors) {
        item.order_before(steps.device(), stream);
        views.push_back(item.get_view());
    }
    const std::size_t target_count = tensors.size() - sources.size();
    {
        const gil_release released;
        const std::span all_views{views.data(), views.size()};
        if (crops) {
            run_tensors(steps, views.back(), *crops, all_views.first(target_count), stream);
        } else if (is_image_list) {
            run_tensor_batch(steps, all_views.subspan(target_count), all_views.first(target_count),
                             stream);
        } else {
            run_tensors(steps, all_views.subspan(target_count), all_views.first(target_count),
                        stream);
        }
    }
    for (const tensor& item : tensors) {
        item.order_after(steps.device(), stream);
    }
    tensors.erase(tensors.begin() + static_cast<std::ptrdiff_t>(target_count), tensors.end());
    return tensors;
}

nb::any run_one(const plan& steps, nb::handle source, nb::handle target, const crop_list& crops) {
    if (steps.inputs() != 1 || steps.get_output_count() != 1) {
        throw error{"the plan has several inputs or outputs; call run_graph()"};
    }
    const handle_list targets{&target, target.is_none() ? 0U : 1U};
    return nb::borrow<nb::any>(run_plan(steps, {&source, 1}, targets, crops).front().get_object());
}

nb::any run_batch(const plan& steps, const std::vector<nb::object>& images, nb::handle target) {
    if (steps.inputs() != 1 || steps.get_output_count() != 1 || images.empty()) {
        throw error{
            "run_batch() needs at least one image, and a plan with one input and one output"};
    }
    const std::vector<nb::handle> sources{images.begin(), images.end()};
    const handle_list targets{&target, target.is_none() ? 0U : 1U};
    return nb::borrow<nb::any>(run_plan(steps, sources, targets, {}, true).front().get_object());
}

std::vector<nb::any> run_all(const plan& steps, const std::vector<nb::object>& sources,
                             const std::optional<std::vector<nb::object>>& targets,
                             const crop_list& crops) {
    if (crops && sources.size() != 1) {
        throw error{"crops need exactly one source"};
    }
    const auto to_handles = [](const std::vector<nb::object>& objects) {
        return std::vector<nb::handle>{objects.begin(), objects.end()};
    };
    std::vector<nb::any> results;
    for (const tensor& target :
         run_plan(steps, to_handles(sources),
                  targets.transform(to_handles).value_or(std::vector<nb::handle>{}), crops)) {
        results.push_back(nb::borrow<nb::any>(target.get_object()));
    }
    return results;
}

void bind_graph(nb::module_& module) {
    const nb::class_<graph::image> image{module, "GraphImage",
                                         "An input or intermediate image of a Graph."};
    nb::class_<graph>(module, "Graph", "Steps with several inputs and outputs, which share work.")
        .def(nb::init<>())
        .def(
            "add_input",
            [](graph& self, std::string_view name, cv::Size size) {
                return self.add_input(format::named(name), size);
            },
            "format"_a, "size"_a, "Adds an input of a format and a size (width, height).")
        .def("add_input", nb::overload_cast<image_spec>(&graph::add_input), "spec"_a,
             "Adds an input that may have a camera and units.")
        .def("add_steps", &graph::add_steps, "source"_a, "steps"_a, "side_images"_a = nb::tuple{},
             "Applies steps to source, and returns the result.")
        .def("add_merge", &graph::add_merge, "sources"_a, "steps"_a,
             "Applies steps, one of which merges the sources, and returns the result.")
        .def("add_output", &graph::add_output, "result"_a,
             "Makes result an output, and returns its index.")
        .def_prop_ro("steps", &graph::get_steps, nb::rv_policy::copy,
                     "All steps, by their index for Plan.update().");
}

}  // namespace

void bind_plans(nb::module_& module) {
    bind_graph(module);
    nb::class_<pass_info>(module, "PassInfo", "One kernel of a plan.")
        .def_ro("steps", &pass_info::steps, "The names of the fused steps.")
        .def_ro("source", &pass_info::source, "The OpenCL C source.");
    nb::class_<plan>(module, "Plan", "Steps that are compiled for one device, format and size.")
        .def(
            "__init__",
            [](plan* self, const device& gpu, pipeline steps, std::string_view name,
               cv::Size size) {
                new (self) plan{gpu, std::move(steps), format::named(name), size};
            },
            "device"_a, "steps"_a, "format"_a, "size"_a, without_gil{},
            "Compiles steps for an input of a format such as 'bgr8' and a size (width, height).")
        .def(nb::init<const device&, pipeline, const image_spec&>(), "device"_a, "steps"_a,
             "input"_a, without_gil{}, "Compiles steps for an input with a camera or units.")
        .def(nb::init<const device&, graph>(), "device"_a, "graph"_a, without_gil{},
             "Compiles a graph.")
        .def("run", &run_one, "source"_a, nb::kw_only(), "out"_a = nb::none(),
             "crops"_a = nb::none(),
             "Processes an image or a batch, and returns out or a new tensor like source. With "
             "crops, rectangles (x, y, width, height), the result is a batch of their results. A "
             "run on CUDA tensors is enqueued on their current stream, and does not block.")
        .def(
            "run_batch", &run_batch, "images"_a, nb::kw_only(), "out"_a = nb::none(),
            "Like run(), from a list of images to one batch. They may have any sizes that give the "
            "size of the output.")
        .def("run_graph", &run_all, "sources"_a, nb::kw_only(), "out"_a = nb::none(),
             "crops"_a = nb::none(),
             "Like run(), with a tensor for each input and a list of one for each output.")
        .def("update", &plan::update, "index"_a, "step"_a, without_gil{},
             "Replaces a step by one with other values, without compiling.")
        .def("input", &plan::input, "index"_a = 0, "Describes an input.")
        .def("output", &plan::output, "index"_a = 0, without_gil{}, "Describes an output.")
        .def("passes", &plan::passes, without_gil{}, "Describes each kernel.")
        .def("to_source", nb::overload_cast<cv::Point2d, std::size_t>(&plan::to_source, nb::const_),
             "position"_a, "output_index"_a = 0, without_gil{},
             "Maps an output position (x, y) to the source.")
        .def("to_source",
             nb::overload_cast<const cv::Rect2d&, std::size_t>(&plan::to_source, nb::const_),
             "box"_a, "output_index"_a = 0, without_gil{},
             "Maps an output box (x, y, width, height) to its bounding box in the source.");
}

}  // namespace ferry::python
