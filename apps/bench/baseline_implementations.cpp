#include "bench/implementation_set.hpp"
#include "bench/umat_fallback.hpp"

namespace ferry::apps::bench {
namespace {

template <class Image>
operands<Image> upload_tables(const library_call& call, const memory_space<Image>& memory) {
    operands<Image> io;
    for (const cv::Mat& table : call.tables) {
        io.tables.push_back(memory.make_image(table));
    }
    return io;
}

void add_mat_baseline(implementation_set& set, const baseline& method, const std::string& name) {
    if (const operation<cv::Mat> run = make_mat_operation(method)) {
        set.add(name, method.tolerance, set.context.mats, {run});
    }
}

/// Returns an empty function if a call has no `cv::UMat` form, or falls back to the host.
operation<cv::UMat> make_umat_operation(const implementation_set& set, const baseline& method) {
    if (std::ranges::any_of(method.calls, [](const auto& call) { return !call.on_umat; })) {
        return {};
    }
    const auto images = set.context.umats.get_ring(set.inputs, 1).front();
    std::vector<bound_call<cv::UMat>> calls;
    for (const library_call& call : method.calls) {
        operands<cv::UMat> io = upload_tables(call, set.context.umats.get_memory());
        io.inputs = calls.empty() ? images.sources : std::vector{calls.back().io.output};
        io.extra_outputs = images.extra_targets;
        if (&call == &method.calls.back()) {
            io.output = images.target;
        }
        if (detect_host_fallback(call.on_umat, io)) {
            return {};
        }
        calls.push_back({call.on_umat, std::move(io)});
    }
    return chain_calls(std::move(calls));
}

void add_umat_baseline(implementation_set& set, const baseline& method, const std::string& name) {
    const operation<cv::UMat> run = make_umat_operation(set, method);
    if (!run) {
        return;
    }
    if (set.inputs.interface.is_resident()) {
        set.add(name, method.tolerance, set.context.umats, {run});
        return;
    }
    const cv::UMat target = set.context.umats.get_memory().make_image(set.inputs.workload.padding);
    operands<cv::UMat> device_io{.inputs = {cv::UMat{}}, .output = target};
    const auto run_with_transfers = [run, device_io](operands<cv::Mat>& io) mutable {
        io.inputs[0].copyTo(device_io.inputs[0]);
        run(device_io);
        io.scalars = device_io.scalars;
        if (io.scalars.empty()) {
            device_io.output.copyTo(io.output);
        }
    };
    set.add<cv::Mat>(name, method.tolerance, set.context.mats, {run_with_transfers});
}

operation<cv::Mat> make_npp_operation(const implementation_set& set, const baseline& method,
                                      int stream_index) {
    const memory_space<cv::Mat>& memory = set.context.cuda_images.get_memory();
    std::vector<bound_call<cv::Mat>> calls;
    std::vector<cv::Mat> host_sources = set.inputs.sources;
    for (const library_call& call : method.calls) {
        calls.push_back(
            {set.context.npp->make_operation(call.npp, stream_index), upload_tables(call, memory)});
        if (&call != &method.calls.back()) {
            // Running OpenCV's form of the call gives the size and type of the intermediate image.
            operands<cv::Mat> host_io{.inputs = host_sources, .tables = call.tables};
            call.on_mat(host_io);
            host_sources = {host_io.output};
            calls.back().io.output =
                memory.make_image(cv::Mat::zeros(host_io.output.size(), host_io.output.type()));
        }
    }
    return chain_calls(std::move(calls));
}

/// Transfers from and to host memory, with one CUDA stream for each frame in flight.
image_implementation<cv::Mat> make_npp_pipeline(const implementation_set& set,
                                                const baseline& method) {
    const benchmark_inputs& inputs = set.inputs;
    const npp_library& npp = *set.context.npp;
    const memory_space<cv::Mat>& memory = set.context.cuda_images.get_memory();
    const int depth = inputs.interface.depth;
    const cv::Mat target = inputs.workload.padding.empty()
                               ? cv::Mat::zeros(inputs.expected.size(), inputs.expected.type())
                               : inputs.workload.padding;
    std::vector<bound_call<cv::Mat>> streams(depth);
    for (int index = 0; index < depth; ++index) {
        streams[index] = {make_npp_operation(set, method, index),
                          {{memory.make_image(inputs.sources[0])}, memory.make_image(target)}};
    }
    const auto run = [&npp, streams, depth, index = 0](operands<cv::Mat>& io) mutable {
        auto& [run_on_gpu, gpu_io] = streams[index];
        npp.enqueue_copy(io.inputs[0], gpu_io.inputs[0], index);
        run_on_gpu(gpu_io);
        io.scalars = gpu_io.scalars;
        if (io.scalars.empty()) {
            npp.enqueue_copy(gpu_io.output, io.output, index);
        }
        index = (index + 1) % depth;
        npp.synchronize(index);
    };
    const auto finish = [&npp, depth](operands<cv::Mat>&) {
        for (int index = 0; index < depth; ++index) {
            npp.synchronize(index);
        }
    };
    return {.run = run, .finish = finish, .calls_per_finish = set.get_stream_burst_length()};
}

void add_npp_baseline(implementation_set& set, const baseline& method, const std::string& name) {
    if (std::ranges::any_of(method.calls, [](const auto& call) { return call.npp.name.empty(); })) {
        return;
    }
    // NPP's borders, pixel centers and YUV coefficients differ from OpenCV's.
    const double tolerance = std::max(method.tolerance, loose_tolerance);
    if (set.inputs.interface.is_resident()) {
        set.add(name, tolerance, set.context.cuda_images, {make_npp_operation(set, method, 0)});
    } else {
        set.add(name, tolerance, set.context.cuda_pinned_mats, make_npp_pipeline(set, method));
    }
    if (set.inputs.interface.kind == interface_kind::host && !set.inputs.interface.is_pinned) {
        set.add(name + " pageable", tolerance, set.context.mats, make_npp_pipeline(set, method));
    }
}

void add_transfer_baselines(implementation_set& set) {
    benchmark_context& context = set.context;
    if (context.uses_umat) {
        set.add("cv::UMat", 0, context.mats, make_transfer(set.inputs, context.umats.get_memory()));
    }
    if (context.npp) {
        set.add("NPP", 0, set.inputs.interface.is_pinned ? context.cuda_pinned_mats : context.mats,
                make_transfer(set.inputs, context.cuda_images.get_memory()));
    }
}

}  // namespace

void add_baseline_implementations(implementation_set& set) {
    if (set.inputs.interface.is_transfer()) {
        add_transfer_baselines(set);
        return;
    }
    for (const baseline& method : set.inputs.workload.baselines) {
        const auto add_if = [&](bool is_enabled, const std::string& peer,
                                const auto& add_baseline) {
            if (is_enabled) {
                const std::string name = method.label.empty() ? peer : peer + ' ' + method.label;
                set.harness.try_add(name, [&] { add_baseline(set, method, name); });
            }
        };
        add_if(set.context.uses_mat, method.is_cpp_loop ? "C++" : "cv::Mat", add_mat_baseline);
        add_if(set.context.uses_umat, "cv::UMat", add_umat_baseline);
        add_if(set.context.npp != nullptr, "NPP", add_npp_baseline);
    }
}

}  // namespace ferry::apps::bench
