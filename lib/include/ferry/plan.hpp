#pragma once

/// @file
/// `plan`: a pipeline or graph that is compiled into kernels for one device.

#include <memory>
#include <span>

#include <ferry/frame.hpp>
#include <ferry/graph.hpp>
#include <ferry/step.hpp>

namespace ferry {

/// Describes one pass of a plan: a kernel that runs a group of fused steps.
struct pass_info {
    std::vector<std::string> steps;  ///< The names of the fused steps, in order.
    ferry::format format;            ///< The format of the image that the pass writes.
    cv::Size size;                   ///< The size of the image that the pass writes.
    std::string source;              ///< The complete OpenCL C source of the kernel.
    /// The type in which the kernel computes: "float", "uint8", "uint16" or "fixed-point 8.8".
    std::string element_type{};
    /// How the kernel traverses the image, such as "line buffers" or "local-memory tiles".
    std::string schedule{};
    /// Why the result is stored, and why any steps that other passes also run are recomputed.
    std::string rationale{};
    std::size_t bytes_read = 0;     ///< The bytes of the images that one run reads.
    std::size_t bytes_written = 0;  ///< The bytes of the image that one run writes.
};

/// The options of a plan.
struct plan_options {
    /// If false, each intermediate image is stored as floats, except between warps that are
    /// composed. That is slower, and serves to check or debug fusion.
    bool fuses_steps = true;
};

/// Replaces one step of a plan for a single run.
struct step_change {
    std::size_t index = 0;  ///< The index of the step in the pipeline or graph.
    step replacement;       ///< A step with the same structure, as for plan::update().
};

/// A pipeline or graph, compiled for one device and for the formats and sizes of its inputs.
///
/// A plan is a handle: its copies, and streams over it, share the kernels and see each other's
/// updates. All member functions are thread-safe; a mutex serializes the enqueuing of runs.
///
/// The reference result is each step's formula in double precision, rounded once, with nothing
/// rounded or saturated between steps. 8-bit outputs are within 1 level of it. An output has
/// the format of the last step. Integer outputs are rounded and saturated, and NaN becomes 0.
/// Positions are floats, with an error of up to 1e-6 of the longest side through a few warps. No
/// pixel outside a source or target region is used or written.
class plan {
public:
    /// Compiles `steps` for `input`. Throws a ferry::error that names the step if a step does not
    /// accept its input. If a custom step does not compile, the message names the step and line.
    plan(const ferry::device& device, pipeline steps, const image_spec& input);
    /// Compiles `steps` for an input that has no camera and default units.
    plan(const ferry::device& device, pipeline steps, const format& input_format,
         cv::Size input_size)
        : plan{device, std::move(steps), image_spec{input_format, input_size}} {}
    /// Compiles `steps`, and throws like the other constructors, or if `steps` has no output.
    plan(const ferry::device& device, graph steps, const plan_options& options = {});

    /// Returns the device that runs the plan.
    [[nodiscard]] const ferry::device& device() const noexcept;
    /// Returns the format and size of input `input_index`.
    [[nodiscard]] image_spec input(std::size_t input_index = 0) const;
    /// Returns the number of sources in one run: 1 for a pipeline without a merge step.
    [[nodiscard]] int inputs() const;
    /// Returns the number of results of one run: 1 for a pipeline.
    [[nodiscard]] int get_output_count() const;
    /// Returns the format, size and units of a result. It has a camera if the input or a step
    /// such as undistort() supplies one, and the only later warps are resize(), letterbox() and
    /// crop(). It can be the `input` of another plan.
    [[nodiscard]] image_spec output(std::size_t output_index = 0) const;
    /// Returns a description of each kernel, in launch order.
    [[nodiscard]] std::vector<pass_info> passes() const;

    /// Enqueues one run on the device's queue, without blocking. `source` and `target` may overlap.
    /// `changes` apply to this run only, under the rules of update(). Throws unless the plan has
    /// one input and one output, and the frames have their formats and sizes.
    void run(const frame& source, const frame& target,
             std::span<const step_change> changes = {}) const;
    /// Enqueues one run into a new frame, and returns that frame without blocking.
    [[nodiscard]] frame run(const frame& source) const;

    /// Runs from host memory to host memory, and blocks until `target` is complete. Nothing is
    /// copied if the device shares the host's memory. `target` is allocated as by download(), and
    /// may be `source`. It may also be a continuous blob of more than two dimensions, such as
    /// 1x3xHxW, that holds exactly one output.
    void run(const cv::Mat& source, cv::OutputArray target) const;

    /// Enqueues one run of a plan that merges `sources`, as run() does for one source. Throws
    /// unless there are inputs() sources.
    void merge(std::span<const frame> sources, const frame& target,
               std::span<const step_change> changes = {}) const;
    /// Enqueues a merge into a new frame, and returns that frame without blocking.
    [[nodiscard]] frame merge(std::span<const frame> sources) const;
    /// Merges from host memory to host memory, and blocks. `target` is treated as by run().
    void merge(std::span<const cv::Mat> sources, cv::OutputArray target) const;

    /// Enqueues one run from one source for each input to one target for each output, as run()
    /// does. A source may overlap a target, but the targets must not overlap each other.
    void run_graph(std::span<const frame> sources, std::span<const frame> targets,
                   std::span<const step_change> changes = {}) const;
    /// Enqueues one run into new frames, one for each output, and returns them without blocking.
    [[nodiscard]] std::vector<frame> run_graph(std::span<const frame> sources) const;
    /// Runs from host memory to host memory, and blocks. `targets` is resized to the number of
    /// outputs, and each element is treated as the `target` of run().
    void run_graph(std::span<const cv::Mat> sources, std::vector<cv::Mat>& targets) const;

    /// Allocates a batch: a frame with `count` slots, stacked vertically, that each hold one
    /// output. It is an NCHW tensor if the output is planar, and NHWC otherwise. A frame that wraps
    /// the buffer of such a tensor is a valid batch too. Throws if `count` is less than 1.
    [[nodiscard]] frame make_batch(int count, std::size_t output_index = 0) const;
    /// Returns a view of slot `index` of `batch`. Throws if `batch` has no such slot.
    [[nodiscard]] frame slot(const frame& batch, int index, std::size_t output_index = 0) const;

    /// Enqueues a run from `sources[i]` into slot `i` of `batch` for each `i`, without blocking. A
    /// plan of one pass and no reduction needs one launch for 16 sources; any other plan runs them
    /// sequentially. Throws unless inputs() is 1 and `batch` has enough slots.
    ///
    /// Unless input() has a camera, the sources may have any sizes that give the size of output(),
    /// as they do after resize(), letterbox() or crop_center(). A new size compiles nothing.
    void run(std::span<const frame> sources, const frame& batch) const;
    /// Enqueues a run from the rectangle `crops[i]` of `source` into slot `i` of `batch` for each
    /// `i`, without blocking. Each crop is treated as a separate image. A plan of one pass and no
    /// reduction needs one launch for all crops. Throws unless each crop lies inside `source` and
    /// gives the size of output(), as it does after resize() or letterbox().
    void run(const frame& source, std::span<const cv::Rect> crops, const frame& batch) const;

    /// Enqueues a batch of runs of a graph. `sources` holds inputs() frames for each run, one run
    /// after another. Run `i` writes slot `i` of `batches`, which has one batch for each output.
    void run_graph_batch(std::span<const frame> sources, std::span<const frame> batches) const;
    /// Enqueues one run of a graph with one input for each of `crops`. Run `i` writes slot `i` of
    /// `batches`, which has one batch for each output.
    void run_graph_batch(const frame& source, std::span<const cv::Rect> crops,
                         std::span<const frame> batches) const;

    /// Replaces step `index` by a step with other values, such as a pose, a matrix or a
    /// calibration. Runs that are already enqueued keep the old values. If the size of output()
    /// changes, the caller must allocate new targets and batches.
    ///
    /// Throws, and leaves the plan unchanged, if `replacement` changes the structure of a kernel:
    /// a format, an interpolation, a border, a stencil width, whether a target camera is a pinhole,
    /// or whether rotate() turns by a multiple of 90 degrees.
    ///
    /// Nothing is compiled, except the first time that a warp enlarges what an earlier warp has
    /// shrunk, or that a fill lies outside the range of its format. The plan then keeps the
    /// more general kernels.
    void update(std::size_t index, step replacement);

    /// Maps the output `position` through all warps to the source, or to the first source of a
    /// merge. The result may lie outside the image, and is empty if the position is invalid. For a
    /// reduction, `position` refers to the measured image. Throws if a custom warp has no
    /// `to_input`.
    [[nodiscard]] std::optional<cv::Point2d> to_source(cv::Point2d position,
                                                       std::size_t output_index = 0) const;
    /// Returns the bounding box in the source of the output rectangle `box`. Boxes are measured
    /// from the outer corner of the image, as in cv::Rect, whereas positions have pixel centers at
    /// integers.
    [[nodiscard]] std::optional<cv::Rect2d> to_source(const cv::Rect2d& box,
                                                      std::size_t output_index = 0) const;

    /// Returns for each input a rectangle that contains all pixels on which `region` of an output
    /// depends. It is empty for an input that the region does not use. It is the entire input after
    /// a reduction, a stencil without a `reach`, or a warp whose `map` is stage::shape::any. Throws
    /// unless `region` lies inside the output.
    [[nodiscard]] std::vector<cv::Rect> get_source_regions(cv::Rect region,
                                                           std::size_t output_index = 0) const;

private:
    struct state;
    std::shared_ptr<state> state_;
};

}  // namespace ferry
