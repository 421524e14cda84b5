#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "apps/command_line.hpp"

namespace ferry::test {

/// Runs ferry-run, ffmpeg and ffprobe in a directory that has an empty subdirectory "results".
struct video_fixture : command_line {
    video_fixture() : command_line{FERRY_RUN} {
        std::filesystem::create_directory(path("results"));
    }

    /// Returns the standard output of a script that must succeed.
    std::string run_script(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
        const int status = run_shell(script);
        BOOST_TEST_REQUIRE(status == 0, script << ": " << read_file("err"));
        return read_file("out");
    }

    void run_ffmpeg(const std::string& arguments) const {
        run_script("ffmpeg -nostdin -v error -y " + arguments);
    }

    /// Encodes 0.4 s of a moving 64x48 pattern at 25 frames per second. `arguments` may add inputs.
    void make_clip(const std::string& arguments) const {
        run_ffmpeg("-f lavfi -i testsrc2=s=64x48:r=25:d=0.4 " + arguments);
    }

    /// Returns ffprobe's values for `entries`, each followed by a space.
    [[nodiscard]] std::string probe_entries(const std::string& name, const std::string& entries,
                                            const std::string& streams = "v:0") const {
        return run_script(std::format(
            "ffprobe -v error {} -show_entries {} -of default=nw=1:nk=1 {} | tr '\\n' ' '",
            streams.empty() ? "" : "-select_streams " + streams, entries, name));
    }

    /// Returns the frames as ffmpeg decodes them.
    [[nodiscard]] std::string decode_frames(const std::string& name,
                                            const std::string& options = "") const {
        run_ffmpeg(
            std::format("-i {} -map 0:v:0 -vsync passthrough {} -f rawvideo -", name, options));
        return read_file("out");
    }

    [[nodiscard]] int count_frames(const std::string& name) const {
        return std::stoi(probe_entries("-count_frames " + name, "stream=nb_read_frames"));
    }

    /// Returns the frames that ferry-run writes to standard output.
    [[nodiscard]] std::string read_raw_output(const std::string& arguments) const {
        require_success(arguments + " -o -");
        BOOST_TEST(read_file("err") == "");
        return read_file("out");
    }

    [[nodiscard]] std::set<std::string> list_results() const {
        std::set<std::string> names;
        for (const auto& entry : std::filesystem::directory_iterator{path("results")}) {
            names.insert(entry.path().filename());
        }
        return names;
    }
};

/// The largest difference of bytes at equal offsets, or 256 if the sizes differ or are 0.
[[nodiscard]] inline int get_max_difference(const std::string& actual,
                                            const std::string& expected) {
    if (actual.size() != expected.size() || actual.empty()) {
        return 256;
    }
    int difference = 0;
    for (std::size_t index = 0; index < actual.size(); ++index) {
        difference = std::max(difference, std::abs(static_cast<std::uint8_t>(actual[index]) -
                                                   static_cast<std::uint8_t>(expected[index])));
    }
    return difference;
}

[[nodiscard]] inline std::string repeat_bytes(const std::vector<std::uint8_t>& bytes, int count) {
    std::string repeated;
    for (int index = 0; index < count; ++index) {
        repeated.append(bytes.begin(), bytes.end());
    }
    return repeated;
}

}  // namespace ferry::test
