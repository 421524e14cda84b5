// Streams of host images.

#include <nanobind/stl/map.h>

#include "tensors.hpp"

namespace ferry::python {
namespace {

using timeout = std::optional<double>;  ///< In seconds.

/// Clamps `seconds` to a range that nanoseconds can hold, and takes NaN for 0.
std::chrono::nanoseconds to_duration(double seconds) {
    return std::chrono::duration_cast<std::chrono::nanoseconds>(
        std::chrono::duration<double>{seconds > 0 ? std::min(seconds, 1e9) : 0});
}

/// The longest wait during which Python cannot handle Ctrl-C.
constexpr std::chrono::nanoseconds max_slice = std::chrono::milliseconds{100};

/// Calls `attempt` without the GIL, with the time for which it may wait, until it returns true or
/// `limit` has passed.
void repeat_interruptibly(timeout limit, const auto& attempt) {
    for (auto remaining = to_duration(limit.value_or(INFINITY));; remaining -= max_slice) {
        if (const gil_release released;
            attempt(std::min(remaining, max_slice)) || remaining <= max_slice) {
            return;
        }
        if (PyErr_CheckSignals() != 0) {
            throw nb::python_error{};
        }
    }
}

struct python_result {
    std::uint64_t tag;
    std::vector<nb::any> images;
};

/// A stream, with the plan that describes its images.
class python_stream {
public:
    python_stream(const plan& steps, int depth, when_full overflow, timeout push_timeout)
        : plan_{steps},
          push_timeout_{push_timeout},
          frames_{
              steps,
              {.depth = depth,
               .overflow = overflow,
               .push_timeout = std::min(to_duration(push_timeout.value_or(INFINITY)), max_slice)}} {
        for (int index = 0; index < steps.get_output_count(); ++index) {
            output_shapes_.push_back(get_tensor_shape(steps.output(index)));
        }
    }

    bool push(const nb::args& images, std::uint64_t tag,
              const std::optional<std::map<std::size_t, step>>& changes) {
        std::vector<tensor> sources;
        std::vector<cv::Mat> inputs;
        for (const nb::handle image : images) {
            inputs.push_back(to_mat(sources.emplace_back(image, false).get_view(),
                                    plan_.input(std::min<int>(inputs.size(), plan_.inputs() - 1))));
        }
        ticket metadata{.tag = tag};
        for (const auto& [index, replacement] : changes.value_or(std::map<std::size_t, step>{})) {
            metadata.changes.push_back({index, replacement});
        }
        bool is_accepted = false;
        repeat_interruptibly(push_timeout_, [&](std::chrono::nanoseconds /*slice*/) {
            is_accepted = frames_.push(inputs, metadata);
            return is_accepted || frames_.is_closed();
        });
        return is_accepted;
    }

    std::optional<python_result> pop(timeout limit) {
        std::optional<stream_result> result;
        repeat_interruptibly(limit, [&](std::chrono::nanoseconds slice) {
            const bool has_ended = frames_.is_closed() && frames_.get_in_flight_count() == 0;
            result = frames_.try_pop(slice);
            return result || has_ended;
        });
        return result.transform(
            [&](const stream_result& popped) { return convert_result(popped); });
    }

    [[nodiscard]] stream& get_frames() { return frames_; }

private:
    [[nodiscard]] python_result convert_result(const stream_result& result) const {
        python_result converted{result.ticket.tag, {}};
        for (const cv::Mat& image : result.images) {
            converted.images.push_back(nb::borrow<nb::any>(
                share_with_numpy(image, output_shapes_[converted.images.size()])));
        }
        return converted;
    }

    plan plan_;
    timeout push_timeout_;
    stream frames_;
    std::vector<std::vector<std::int64_t>> output_shapes_;
};

/// Returns a function that calls `Member` of the stream.
template <auto Member>
auto forward_to_stream() {
    return [](python_stream& self) { return (self.get_frames().*Member)(); };
}

}  // namespace

void bind_streams(nb::module_& module) {
    nb::class_<python_result>(module, "StreamResult", "The outputs of one frame of a Stream.")
        .def_ro("tag", &python_result::tag, "The tag of the push.")
        .def_ro("images", &python_result::images, "A NumPy array for each output.")
        .def_prop_ro(
            "image", [](const python_result& self) { return self.images.front(); },
            "The first output.");
    nb::class_<python_stream>(module, "Stream",
                              "Overlaps the transfers and kernels of a sequence of host images.")
        .def(nb::init<const plan&, int, when_full, timeout>(), "plan"_a, nb::kw_only(),
             "depth"_a = 4, "overflow"_a = when_full::wait, "push_timeout"_a = nb::none(),
             without_gil{}, "Keeps up to depth frames in flight. push_timeout is in seconds.")
        .def("push", &python_stream::push, "images"_a, "tag"_a = 0, "changes"_a = nb::none(),
             nb::sig("def push(self, *images: object, tag: int = 0, "
                     "changes: collections.abc.Mapping[int, Step] | None = None) -> bool"),
             "Copies one image for each input and starts the frame. changes maps step indices to "
             "steps for this frame only. Returns False if the stream is closed or the push times "
             "out.")
        .def("pop", &python_stream::pop, "timeout"_a = nb::none(),
             "Returns the oldest result, or None if the stream has ended or timeout seconds pass.")
        .def(
            "try_pop", [](python_stream& self, timeout limit) { return self.pop(limit); },
            "timeout"_a = 0.0, "Like pop(), but by default it does not wait.")
        .def("close", forward_to_stream<&stream::close>(), without_gil{},
             "Rejects further pushes. The frames in flight can still be popped.")
        .def("is_closed", forward_to_stream<&stream::is_closed>(), without_gil{},
             "Returns True after close().")
        .def("full", forward_to_stream<&stream::full>(), without_gil{},
             "Returns True if a push would wait or drop a frame.")
        .def("get_in_flight_count", forward_to_stream<&stream::get_in_flight_count>(),
             without_gil{},
             "Returns the number of frames that were pushed and neither popped nor dropped.")
        .def("dropped", forward_to_stream<&stream::dropped>(), without_gil{},
             "Returns the number of dropped frames.");
}

}  // namespace ferry::python
