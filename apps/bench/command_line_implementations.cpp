// Cases that time ferry-run as a child process: against OpenCV on a directory of JPEG files,
// against vips on one image, and against ffmpeg on a video.

#include <cmath>
#include <fstream>

#include <opencv2/imgcodecs.hpp>

#include <ferry/error.hpp>

#include "bench/implementation_set.hpp"
#include "common/process.hpp"
#include "common/size.hpp"
#include "common/temporary_directory.hpp"

namespace ferry::apps::bench {
namespace {

namespace fs = std::filesystem;
using command_line = std::vector<std::string>;

constexpr int base_frame_count = 60;
constexpr int pipe_repeat_count = 5;
constexpr double lens_k1 = -0.22;
constexpr double lens_k2 = 0.03;
/// A rounding difference in a result can change a quantized JPEG coefficient.
constexpr double jpeg_tolerance = 2 * strict_tolerance;

command_line concatenate(std::initializer_list<command_line> parts) {
    command_line result;
    for (const command_line& part : parts) {
        result.insert(result.end(), part.begin(), part.end());
    }
    return result;
}

command_line make_ffmpeg_command(std::initializer_list<command_line> arguments) {
    return concatenate({{"ffmpeg", "-nostdin", "-v", "error", "-y"}, concatenate(arguments)});
}

std::string save_image(const fs::path& file, const cv::Mat& image) {
    if (!cv::imwrite(file, image)) {
        throw error{"cannot write " + file.string()};
    }
    return file;
}

fs::path get_jpeg_path(const fs::path& directory, int index) {
    return directory / std::format("{}.jpg", index);
}

/// Applies `run` to each file of `root`/in whose number is in `indices`, and writes to `root`/out.
void convert_jpegs(const fs::path& root, const cv::Range& indices, const operation<cv::Mat>& run,
                   const cv::Mat& padding) {
    operands<cv::Mat> io{.output = padding.clone()};
    for (int index = indices.start; index < indices.end; ++index) {
        io.inputs = {cv::imread(get_jpeg_path(root / "in", index), cv::IMREAD_UNCHANGED)};
        run(io);
        save_image(get_jpeg_path(root / "out", index), io.output);
    }
}

/// Writes the input files of one case to a temporary directory, and adds its implementations.
class process_case_builder {
public:
    explicit process_case_builder(implementation_set& set) : set_{set}, inputs_{set.inputs} {
        if (!set.context.device_selector.empty()) {
            ferry_run_ = concatenate({ferry_run_, {"--device", set.context.device_selector}});
        }
    }

    void add_directory_implementations() {
        const int thread_count = cv::getNumThreads();
        const int files_per_thread = std::clamp(16'000'000 / inputs_.size.area(), 1, 16);
        frame_count_ = thread_count * files_per_thread * inputs_.interface.length_factor;
        output_ = get_jpeg_path(root_ / "out", frame_count_ - 1);
        fs::create_directory(root_ / "in");
        fs::create_directory(root_ / "out");
        const fs::path first_input = save_image(get_jpeg_path(root_ / "in", 0), inputs_.sources[0]);
        for (int index = 1; index < frame_count_; ++index) {
            fs::copy_file(first_input, get_jpeg_path(root_ / "in", index));
        }
        const std::vector<baseline>& baselines = inputs_.workload.baselines;
        const cv::Mat& padding = inputs_.workload.padding;
        convert_jpegs(root_, {frame_count_ - 1, frame_count_},
                      make_mat_operation(baselines.front()), padding);
        const cv::Mat expected = read_output();

        const command_line command =
            concatenate({ferry_run_, {root_ / "in", "-o", root_ / "out"}, write_step_options()});
        add(ferry_name, [command] { run_process(command); }, expected, jpeg_tolerance);
        const auto add_in_process = [&](const char* name, const baseline& method) {
            const auto convert = [root = root_, method, padding](const cv::Range& indices) {
                convert_jpegs(root, indices, make_mat_operation(method), padding);
            };
            add(
                name,
                [=, count = frame_count_] { cv::parallel_for_({0, count}, convert, thread_count); },
                expected, std::max(method.tolerance, jpeg_tolerance));
        };
        add_in_process(floor_name, library_call{[expected](auto& io) { io.output = expected; }});
        if (set_.context.uses_mat) {
            // The codecs dominate the time, so only the last baseline with a `cv::Mat` form runs.
            add_in_process("cv::Mat",
                           *std::find_if(baselines.rbegin(), baselines.rend(), make_mat_operation));
        }
    }

    void add_single_image_commands() {
        const std::string input = save_image(root_ / "input.jpg", inputs_.sources[0]);
        output_ = root_ / "output.jpg";
        const std::string factor =
            std::format("{}", 1.0 * inputs_.expected.cols / inputs_.size.width);
        add_command(floor_name, {"vips", "copy", input, output_}, inputs_.sources[0]);
        // 95 is ferry-run's JPEG quality for this input. vips antialiases, so its result differs.
        add_command("vips", {"vips", "resize", input, output_ + "[Q=95]", factor},
                    inputs_.expected);
        add_command(ferry_name,
                    concatenate({ferry_run_, {input, "-o", output_}, write_step_options()}),
                    inputs_.expected);
    }

    void add_video_file_commands() {
        const command_line encoder{"-c:v", "libx264", "-preset", "medium", "-crf", "17"};
        const std::string input = write_video("input.mp4", encoder);
        output_ = root_ / "output.mp4";
        decoder_options_ = {"-i", output_};
        add_undistort_commands(
            concatenate({ferry_run_, {input, "--undistort", write_lens(), "-o", output_}}),
            [&](const std::string& filter) {
                return make_ffmpeg_command({{"-i", input, "-vf", filter}, encoder, {output_}});
            });
    }

    void add_video_pipe_commands() {
        const std::string size = format_size(inputs_.size);
        const command_line raw_format{"-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", size};
        const std::string input = write_video("input.yuv", raw_format);
        output_ = root_ / "output.yuv";
        decoder_options_ = concatenate({raw_format, {"-i", output_}});
        frame_count_ *= pipe_repeat_count;
        // The script pipes the input to the command repeatedly, and saves the first output frame.
        const command_line shell{
            "bash", "-c",
            std::format(R"(set -o pipefail; for _ in {{1..{}}}; do cat "$0"; done | "${{@:2}}" |
                           {{ head -c {} > "$1"; cat > /dev/null; }})",
                        pipe_repeat_count, inputs_.size.area() / 2 * 3),
            input, output_};
        const command_line input_options{"-", "--raw", "yuv420p:" + size};
        const command_line steps{"--undistort", write_lens(), "--to", "yuv420p", "-o", "-"};
        add_undistort_commands(
            concatenate({shell, ferry_run_, input_options, steps}), [&](const std::string& filter) {
                const command_line options{"-i", "-", "-vf", filter, "-f", "rawvideo", "-"};
                return concatenate({shell, make_ffmpeg_command({raw_format, options})});
            });
    }

private:
    /// Writes the files that the workload's options name, and returns the options with their paths.
    [[nodiscard]] command_line write_step_options() const {
        command_line options = inputs_.workload.options;
        for (const auto& [name, contents] : inputs_.workload.files) {
            std::ofstream{root_ / name} << contents;
            std::ranges::replace(options, name, (root_ / name).string());
        }
        return options;
    }

    /// Writes a video that pans across the source image, and sets `frame_count_` to its length.
    [[nodiscard]] std::string write_video(const std::string& name, const command_line& encoder) {
        frame_count_ = base_frame_count * inputs_.interface.length_factor;
        const command_line source{"-i",        save_image(root_ / "source.png", inputs_.sources[0]),
                                  "-vf",       "format=yuv420p,loop=-1:1,scroll=h=0.002:v=0.001",
                                  "-frames:v", std::to_string(frame_count_)};
        run_process(make_ffmpeg_command({source, encoder, {root_ / name}}));
        return root_ / name;
    }

    /// Writes the lens of ffmpeg's lenscorrection, which measures radii from the image center in
    /// units of half the diagonal.
    [[nodiscard]] std::string write_lens() const {
        const auto [width, height] = inputs_.size;
        const double focal = std::hypot(width, height) / 2;
        std::ofstream{root_ / "cameras.txt"}
            << std::format("1 RADIAL {} {} {} {} {} {} {}\n", width, height, focal,
                           (width + 1) / 2.0, (height + 1) / 2.0, lens_k1, lens_k2);
        return root_ / "cameras.txt";
    }

    /// Returns the image in `output_`, or the first frame if it is a video.
    [[nodiscard]] cv::Mat read_output() const {
        if (decoder_options_.empty()) {
            return cv::imread(output_, cv::IMREAD_UNCHANGED);
        }
        run_process(
            make_ffmpeg_command({decoder_options_, {"-frames:v", "1", root_ / "frame.png"}}));
        return cv::imread(root_ / "frame.png");
    }

    void add_undistort_commands(const command_line& ferry_command, const auto& make_peer_command) {
        const std::string filter = std::format("lenscorrection=k1={}:k2={}:i=", lens_k1, lens_k2);
        run_process(make_peer_command(filter + "bilinear"));
        const cv::Mat expected = read_output();
        add_command(ferry_name, ferry_command, expected);
        add_command(floor_name, make_peer_command("null"), inputs_.sources[0]);
        for (const std::string method : {"bilinear", "nearest"}) {
            add_command("ffmpeg " + method, make_peer_command(filter + method), expected);
        }
    }

    void add_command(const std::string& name, const command_line& command,
                     const cv::Mat& expected) {
        add(name, [command] { run_process(command); }, expected, loose_tolerance);
    }

    /// Only the RMS error is verified, because the codecs are lossy.
    void add(const std::string& name, const std::function<void()>& run, const cv::Mat& expected,
             double tolerance) {
        const implementation candidate{.name = name,
                                       .run = [run, directory = directory_] { run(); },
                                       .frames_per_call = frame_count_};
        set_.add(candidate, tolerance, [&] {
            fs::remove(output_);
            run();
            return error_metrics{.rms = inputs_.compare(read_output(), expected).rms};
        });
    }

    implementation_set& set_;
    const benchmark_inputs& inputs_;
    command_line ferry_run_{get_executable_path().replace_filename("ferry-run")};
    /// The implementations share its ownership, because they outlive this object.
    std::shared_ptr<temporary_directory> directory_ = std::make_shared<temporary_directory>();
    fs::path root_ = directory_->path();
    std::string output_;            ///< The file that is verified.
    command_line decoder_options_;  ///< ffmpeg's options to read `output_`, if it is a video.
    int frame_count_ = 1;           ///< The number of frames that one run processes.
};

}  // namespace

void add_process_implementations(implementation_set& set) {
    process_case_builder builder{set};
    switch (set.inputs.interface.kind) {
    case interface_kind::single_image: builder.add_single_image_commands(); break;
    case interface_kind::video_file: builder.add_video_file_commands(); break;
    case interface_kind::video_pipe: builder.add_video_pipe_commands(); break;
    default: builder.add_directory_implementations();
    }
}

}  // namespace ferry::apps::bench
