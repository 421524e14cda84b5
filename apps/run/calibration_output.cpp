#include "run/calibration_output.hpp"

#include <algorithm>

#include "common/file_error.hpp"
#include "common/files.hpp"
#include "run/option_values.hpp"

namespace ferry::apps {
namespace {

void require_unused_file(const std::filesystem::path& file, const invocation& command_line) {
    std::vector<std::string> names{command_line.operands.begin(), command_line.operands.end()};
    for (const parsed_option& option : command_line.options) {
        if (option.name != "write-calibration") {
            names.push_back(option.value);
            std::ranges::copy(split_and_trim(',', option.value), std::back_inserter(names));
        }
    }
    for (const std::string& name : names) {
        if (std::error_code ignored;
            name == file || std::filesystem::equivalent(name, file, ignored)) {
            throw file_error{file,
                             "--write-calibration would overwrite a file that the command uses"};
        }
    }
}

}  // namespace

std::function<void(const plan&)> make_calibration_writer(const calibration_output& output,
                                                         const invocation& command_line) {
    if (output.file.empty()) {
        return [](const plan& /*unused*/) {};
    }
    require_unused_file(output.file, command_line);
    require_writable(output.file);
    return [output, written = std::optional<camera>{}](const plan& fused_plan) mutable {
        const std::optional<camera> current = fused_plan.output().camera;
        if (!current) {
            throw file_error{
                output.file,
                "the output has no camera; it needs --undistort or --rectify, and after "
                "that no other warps than resizes, crops and padding"};
        }
        if (!written) {
            write_camera(output.file, *current, output.file_format);
            written = current;
        } else if (written != current) {
            throw file_error{output.file,
                             "it holds the camera of another input, whose size differs"};
        }
    };
}

}  // namespace ferry::apps
