#pragma once

#include <set>

#include <opencv2/imgcodecs.hpp>

#include "apps/command_line.hpp"
#include "support/images.hpp"

namespace ferry::test {

/// A fixture for ferry-run on batches and sequences, with an empty directory "in". Its cases share
/// one pipeline, since each takes long to compile.
struct batch_fixture : command_line {
    batch_fixture() : command_line{FERRY_RUN} { std::filesystem::create_directory(path("in")); }

    void save_image(const std::string& name, const cv::Mat& image) const {
        BOOST_TEST_REQUIRE(cv::imwrite(path(name), image));
    }

    [[nodiscard]] cv::Mat load_image(const std::string& name) const {
        return cv::imread(path(name));
    }

    [[nodiscard]] cv::Mat run_single_image(const cv::Mat& image) const {
        save_image("single.png", image);
        require_success("single.png -o single-result.png" + steps);
        return load_image("single-result.png");
    }

    /// Returns the sorted file names in `directory`, hidden ones included, each followed by a
    /// space.
    [[nodiscard]] std::string list_directory(const std::string& directory) const {
        std::set<std::string> names;
        for (const auto& entry : std::filesystem::directory_iterator{path(directory)}) {
            names.insert(entry.path().filename());
        }
        std::string joined;
        for (const std::string& name : names) {
            joined += name + ' ';
        }
        return joined;
    }

    /// Returns `count` distinct 64x48 BGR frames.
    [[nodiscard]] static std::vector<cv::Mat> make_frames(int count) {
        const cv::Mat all = make_noise({64, 48 * count}, CV_8UC3);
        std::vector<cv::Mat> frames(count);
        for (int index = 0; index < count; ++index) {
            frames[index] = all.rowRange(48 * index, 48 * (index + 1)).clone();
        }
        return frames;
    }

    [[nodiscard]] static std::string to_raw_bytes(const cv::Mat& image) {
        return {image.ptr<char>(), image.total() * image.elemSize()};
    }

    std::string steps = " --flip horizontal";
    std::string pipe_options = " --raw bgr8:64x48" + steps;
};

}  // namespace ferry::test
