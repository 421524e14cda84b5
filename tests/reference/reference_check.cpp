#include "reference/reference_check.hpp"

#include <cstdlib>
#include <string_view>

#include <ferry/error.hpp>

#include "support/cuda.hpp"
#include "support/images.hpp"

namespace ferry::test {
namespace {

/// A region of a frame whose planes have random offsets and pitches in a buffer of guard bytes. The
/// offsets and pitches are multiples of `alignment` bytes.
class random_layout_frame {
public:
    random_layout_frame(const ferry::device& device, const format& pixel_format, cv::Size size,
                        int guard_byte, int alignment, cv::RNG& random)
        : guard_byte_{guard_byte} {
        const cv::Size size_alignment = pixel_format.get_size_alignment();
        const int column_step = alignment > 1 ? alignment : size_alignment.width;
        const cv::Point corner{random(3) == 0 ? 0 : random.uniform(1, 4) * column_step,
                               random.uniform(0, 2) * size_alignment.height};
        const cv::Size parent_size = size + cv::Size{corner} * 2;
        const std::size_t sample_bytes = CV_ELEM_SIZE1(pixel_format.depth);
        const auto add_padding = [&](std::size_t bytes) {
            return cv::alignSize(bytes + sample_bytes * get_random_padding(random), alignment);
        };
        std::vector<plane_placement> placements;
        std::size_t end = 0;
        for (int plane = 0; plane < pixel_format.get_plane_count(); ++plane) {
            const cv::Size extent = pixel_format.plane_size(plane, parent_size);
            const std::size_t row_bytes =
                extent.width * CV_ELEM_SIZE(pixel_format.plane_type(plane));
            placements.push_back({add_padding(end), add_padding(row_bytes)});
            end = placements.back().offset + placements.back().pitch * (extent.height - 1) +
                  row_bytes;
        }
        // If the buffer ends with its last pixel, the simulator detects a read past that pixel.
        buffer_ = {device.context(), end + sample_bytes * get_random_padding(random)};
        frame_ = ferry::frame{device, buffer_, pixel_format, parent_size, placements}.region(
            {corner, size});
        write_planes({});
    }

    [[nodiscard]] const ferry::frame& frame() const { return frame_; }

    void write_planes(const plane_list& planes) {
        frame_.device().queue().enqueue_write_buffer(buffer_, 0, buffer_.size(),
                                                     make_buffer_contents(planes).data);
    }

    [[nodiscard]] assertion_result check_contents(const plane_list& planes) const {
        const cv::Mat bytes = make_buffer_contents({});
        frame_.device().queue().enqueue_read_buffer(buffer_, 0, buffer_.size(), bytes.data);
        return check_bytes_equal(bytes, make_buffer_contents(planes));
    }

private:
    /// Returns a padding in samples, which is 0 in about a third of the calls.
    static std::size_t get_random_padding(cv::RNG& random) {
        return random(3) == 0 ? 0 : random(70);
    }

    /// Returns the bytes of the buffer if it holds `planes`, and guard bytes everywhere else.
    [[nodiscard]] cv::Mat make_buffer_contents(const plane_list& planes) const {
        cv::Mat bytes = make_constant_image({static_cast<int>(buffer_.size()), 1}, guard_byte_);
        for (int index = 0; const cv::Mat& plane : planes) {
            plane.copyTo(cv::Mat{plane.size(), plane.type(), bytes.data + frame_.offset(index),
                                 frame_.pitch(index)});
            ++index;
        }
        return bytes;
    }

    int guard_byte_;
    compute::buffer buffer_;
    ferry::frame frame_;
};

/// Returns `original` with `label` prefixed to its message.
assertion_result prefix_message(const std::string& label, const assertion_result& original) {
    assertion_result result{static_cast<bool>(original)};
    result.message() << label << ": " << original.message();
    return result;
}

assertion_result check_with_random_layout(const ferry::device& device,
                                          const reference_pipeline& reference, int alignment,
                                          cv::RNG& random) {
    const plan compiled_plan = make_plan(device, reference);
    // Guard bytes of 255 are NaN as floats, so even a tap with zero weight corrupts the result.
    random_layout_frame source{
        device, reference.get_input_format(), compiled_plan.input().size, 255, alignment, random};
    const random_layout_frame target{
        device, reference.get_output_format(), reference.get_output_size(), 171, alignment, random};
    source.write_planes(reference.get_input_planes());
    run_on_tested_executor(compiled_plan, {&source.frame(), 1}, {&target.frame(), 1});

    const plane_list result = download_planes(target.frame());
    if (const assertion_result guard_check = target.check_contents(result); !guard_check) {
        return prefix_message("bytes outside the target were modified", guard_check);
    }
    if (const assertion_result source_check = source.check_contents(reference.get_input_planes());
        !source_check) {
        return prefix_message("the source was modified", source_check);
    }
    return reference.check_output(result);
}

}  // namespace

bool is_exhaustive_run() {
    const char* const setting = std::getenv("FERRY_THOROUGH");
    return setting != nullptr && std::string_view{setting} == "1";
}

device open_device_with_lanes(int lanes) {
    return ferry::device{std::string_view{}, {.lanes = lanes}};
}

plane_list make_random_planes(const format& pixel_format, cv::Size size, cv::RNG& random) {
    plane_list planes(pixel_format.get_plane_count());
    for (int index = 0; cv::Mat& plane : planes) {
        cv::Mat values{pixel_format.plane_size(index, size),
                       CV_64FC(CV_MAT_CN(pixel_format.plane_type(index)))};
        const double max_value = get_max_value(pixel_format.depth);
        random.fill(values, cv::RNG::UNIFORM, 0, max_value);
        if (pixel_format.order == layout::depth) {
            values.setTo(0, values < max_value / 8);
        }
        values.convertTo(plane, pixel_format.depth);
        ++index;
    }
    return planes;
}

cv::Mat make_random_image(const format& pixel_format, cv::Size size, int seed) {
    cv::RNG random(seed);
    cv::Mat stacked;
    cv::vconcat(make_random_planes(pixel_format, size, random), stacked);
    return stacked;
}

plane_list download_planes(const frame& source) {
    plane_list planes;
    planes.reserve(source.format().get_plane_count());
    for (int plane = 0; plane < source.format().get_plane_count(); ++plane) {
        planes.push_back(read_raw_plane(source, plane));
    }
    return planes;
}

plan make_plan(const ferry::device& device, const reference_pipeline& reference) {
    return {device, reference.get_steps(), reference.get_input_format(),
            reference.get_input_planes().front().size()};
}

assertion_result check_against_reference(const ferry::device& device,
                                         const reference_pipeline& reference, cv::RNG& random) {
    try {
        if (const assertion_result aligned_check =
                check_with_random_layout(device, reference, 16, random);
            !aligned_check) {
            return prefix_message(reference.get_description() + ", aligned", aligned_check);
        }
        return prefix_message(reference.get_description(),
                              check_with_random_layout(device, reference, 1, random));
    } catch (const error& exception) {
        return prefix_message(reference.get_description() + ": " + exception.what(), false);
    }
}

}  // namespace ferry::test
