#pragma once

// The description of a job: an operation as ferry performs it, and as its peers (OpenCV, NPP and
// C++ loops) do. The tables of jobs are under jobs/.

#include <map>
#include <span>

#include <ferry/plan.hpp>

#include "bench/npp_library.hpp"

namespace ferry::apps::bench {

/// One operation in each peer library. An empty member means that the library lacks it.
struct library_call {
    operation<cv::Mat> on_mat{};
    operation<cv::UMat> on_umat{};
    npp_call npp{};
    std::vector<cv::Mat> tables{};  ///< Copied to `operands::tables` before the timing.
};

/// `function` must accept the operands of both `cv::Mat` and `cv::UMat`.
[[nodiscard]] library_call make_call(const auto& function, npp_call npp = {},
                                     std::vector<cv::Mat> tables = {}) {
    return {function, function, std::move(npp), std::move(tables)};
}

// Limits on the RMS error of a result, in levels. A level is 1/255 of the full scale.
inline constexpr double strict_tolerance = 2;  ///< For the same formula as the expected result's.
inline constexpr double loose_tolerance = 20;  ///< For another, such as interpolating twice.

/// One method by which the peers perform a job. Each of `calls` reads the previous one's output.
struct baseline {
    baseline(library_call call, double max_rms_error = strict_tolerance)
        : calls{std::move(call)}, tolerance{max_rms_error} {}
    baseline(std::vector<library_call> sequence, double max_rms_error = strict_tolerance,
             std::string report_label = {})
        : calls{std::move(sequence)}, tolerance{max_rms_error}, label{std::move(report_label)} {}

    std::vector<library_call> calls;
    double tolerance;
    std::string label;         ///< For each peer and label, only the fastest baseline is reported.
    bool is_cpp_loop = false;  ///< Reported as "C++", because OpenCV has no such function.
};

/// ferry's implementation of a job, from frame to frame.
struct device_operation {
    image_spec output;
    operation<frame> run;
    bool is_blocking = false;  ///< `run` waits until scalars or a count have reached the host.
    std::vector<image_spec> extra_outputs{};  ///< Describes `operands::extra_outputs`.
};

/// Extracts the scalars from the downloaded output of a plan that ends in a reduction.
using scalar_reader = std::function<std::vector<double>(const cv::Mat& output)>;

/// Wraps `plan::run()`. If `read_scalars` is set, the operation also downloads and reads the
/// output.
[[nodiscard]] device_operation make_plan_operation(const plan& compiled_plan,
                                                   const scalar_reader& read_scalars);

/// Returns how many buffer sets of `set_bytes` each must be used in rotation so that a set has been
/// evicted from the caches before its next use.
[[nodiscard]] std::size_t get_ring_length(std::size_t set_bytes);

/// A job at one input format and size.
struct workload {
    pipeline steps{};
    std::vector<baseline> baselines{};   ///< The first, on `cv::Mat`, gives the expected result.
    std::vector<std::string> options{};  ///< The ferry-run options that equal `steps`.
    std::map<std::string, std::string> files{};  ///< The contents of each file in `options`.
    /// Replaces `steps` if ferry's implementation is not one call of `plan::run()`.
    std::function<device_operation(const device&)> make_operation{};
    scalar_reader read_scalars{};  ///< Set if `steps` end in a reduction.

    /// If it is set, it derives each source from the test image.
    std::function<cv::Mat(const cv::Mat& image)> make_source{};
    cv::Mat padding{};         ///< The initial contents of the peers' targets, if not zero.
    double read_fraction = 1;  ///< The fraction of the source bytes that the floor must read.
    double level = 0;          ///< One level of the first output; 0 derives it from the depth.
    double max_rms_error = strict_tolerance;  ///< ferry's limit; higher if no peer has its formula.
    double max_error = 12;  ///< ferry's limit in levels. OpenCV rounds positions to 1/32 pixel.
    int margin = 0;         ///< The width of the unverified border, where OpenCV's rule differs.

    /// Lets a workload that does not depend on the input serve as `job::prepare`.
    workload operator()(const image_spec& /*input*/) const { return *this; }
};

/// Selects the rule in performance_targets.cpp that gives a job's target time.
enum class target_class : std::uint8_t {
    standard,
    warp,          ///< Interpolating warps, and chains of steps.
    primary_warp,  ///< Warps that must beat NPP even if NPP is close to the floor.
    analysis,      ///< Reductions, merges, depth and stereo.
};

struct job {
    std::string name;
    std::function<workload(const image_spec& input)> prepare;
    format input = format::bgr8;
    std::vector<format> extra_inputs{};
    target_class target = target_class::standard;
    bool has_variants = false;         ///< It is repeated for the common formats and for a region.
    bool uses_all_interfaces = false;  ///< A default run does not limit it to `frame`.
    bool needs_even_size = false;
    bool uses_regions = false;  ///< The sources and the target are regions of larger images.
};

[[nodiscard]] std::span<const job> get_jobs();

}  // namespace ferry::apps::bench
