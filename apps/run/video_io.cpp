#include "run/video_io.hpp"

#include <format>

#include <dlfcn.h>

#include "common/file_error.hpp"
#include "common/files.hpp"
#include "run/media_type.hpp"

namespace ferry::apps {
namespace {

const video::entry_points& load_video_module() {
    static const video::entry_points* const entry_points = [] {
        const std::filesystem::path file =
            std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
            "lib/ferry/ferry-video.so";
        void* module = ::dlopen(file.c_str(), RTLD_LAZY);
        void* symbol = module != nullptr ? ::dlsym(module, "ferry_initialize_video") : nullptr;
        if (symbol == nullptr) {
            throw error{std::format("video needs the module that -DFERRY_VIDEO=ON builds: {}",
                                    ::dlerror())};
        }
        return reinterpret_cast<decltype(&ferry_initialize_video)>(symbol)();
    }();
    return *entry_points;
}

/// Returns `call()`, and puts the name of `file` before the module's error message.
auto call_module(const std::filesystem::path& file, const auto& call) {
    try {
        return call();
    } catch (const std::runtime_error& failure) {
        throw file_error{file, failure.what()};
    }
}

video::image_planes get_planes(const cv::Mat& stacked, const format& pixel_format, cv::Size size) {
    video::image_planes planes;
    for (int index = 0; index < pixel_format.get_plane_count(); ++index) {
        const cv::Mat plane = pixel_format.get_plane(stacked, index, size);
        planes.data.at(index) = plane.data;
        planes.strides.at(index) = static_cast<int>(plane.step[0]);
    }
    return planes;
}

class video_source : public frame_source {
public:
    video_source(std::filesystem::path name, bool is_depth, std::unique_ptr<video::reader> reader)
        : name_{std::move(name)}, is_depth_{is_depth}, reader_{std::move(reader)} {}

    std::optional<video::frame_header> read_header() override {
        auto header = call_module(name_, [&] { return reader_->decode_frame(); });
        if (header) {
            description_ = header->description;
        }
        return header;
    }

    bool read_pixels(cv::Mat& image, const std::stop_token& /*stop*/) override {
        call_module(name_, [&] {
            reader_->copy_pixels(get_planes(image, description_.format, description_.size),
                                 is_depth_);
        });
        return true;
    }

    [[nodiscard]] const video::reader* get_reader() const override { return reader_.get(); }

private:
    std::filesystem::path name_;
    bool is_depth_;
    std::unique_ptr<video::reader> reader_;
    video::frame_description description_;
};

void require_video_format(const std::filesystem::path& file, const format& result) {
    const bool has_integers = result.depth == CV_8U || result.depth == CV_16U;
    if (!has_integers || result.planar || result.order == layout::pair ||
        result.order == layout::xyz || result.order == layout::hsv || result.order == layout::lab) {
        throw file_error{file, std::format("a video cannot hold {}; try --to bgr8, numbered .npy "
                                           "files, or -o -",
                                           result.name())};
    }
}

class video_sink : public frame_sink {
public:
    video_sink(const std::filesystem::path& file, const frame_source& source, plan_cache& plans,
               const sequence_options& options)
        : file_{file}, source_{source}, plans_{plans}, options_{options}, temporary_{file} {}

    plan select_plan(const video::frame_header& header) override {
        const video::frame_description& input = header.description;
        const video::result_description result = plans_.describe_result(input);
        if (!writer_) {
            open_writer(header, result);
        } else if (!result.is_converted && input.bit_depth > output_.format.get_bit_depth()) {
            throw file_error{file_,
                             std::format("the input changes to {} bits in mid-stream; choose "
                                         "one format with --to, such as yuv420p10",
                                         input.bit_depth)};
        }
        return plans_.get_plan({input.format, input.size},
                               make_adapter(input.orientation, result, output_));
    }

    void write_frame(const cv::Mat& image, const image_spec& spec,
                     const video::frame_metadata* metadata) override {
        call_module(file_, [&] {
            writer_->encode_frame(get_planes(image, spec.format, spec.size),
                                  std::make_shared<cv::Mat>(image), metadata);
        });
    }

    void finish(bool is_input_complete) override {
        call_module(file_, [&] { writer_->finish(is_input_complete); });
        temporary_.commit();
    }

private:
    void open_writer(const video::frame_header& header, const video::result_description& result) {
        require_video_format(file_, result.format);
        writer_ = call_module(file_, [&] {
            return load_video_module().open_writer(
                {.path = temporary_.path(),
                 .container = *video::find_container(get_lower_case_extension(file_)),
                 .encoding = options_.encoding,
                 .result = result,
                 .selects_yuv_encoding = !options_.has_explicit_yuv_encoding,
                 .first_frame = header,
                 .source = source_.get_reader(),
                 .max_frame_count = options_.max_frame_count});
        });
        output_ = result;
        output_.format = writer_->get_format();
    }

    std::filesystem::path file_;
    const frame_source& source_;
    plan_cache& plans_;
    const sequence_options& options_;
    atomic_file temporary_;
    std::unique_ptr<video::writer> writer_;
    video::result_description output_;
};

}  // namespace

std::unique_ptr<frame_source> open_video_source(const std::filesystem::path& name,
                                                const sequence_options& options, bool is_depth) {
    const std::optional<int> index = parse_camera_index(name);
    if (!index) {
        std::ignore = get_readable_size(name);
    }
    return std::make_unique<video_source>(
        name, is_depth, call_module(name, [&] {
            return index ? load_video_module().open_camera(*index, options.capture)
                         : load_video_module().open_file(name, options.ignores_errors);
        }));
}

std::unique_ptr<frame_sink> open_video_sink(const std::filesystem::path& file,
                                            const frame_source& source, plan_cache& plans,
                                            const sequence_options& options) {
    require_writable(file);
    return std::make_unique<video_sink>(file, source, plans, options);
}

}  // namespace ferry::apps
