#include "copy/display_benchmark.hpp"

#include <algorithm>
#include <array>
#include <format>

#include <opencv2/imgproc.hpp>

#include <ferry/error.hpp>
#include <ferry/host_memory.hpp>
#include <ferry/plan.hpp>
#include <ferry/point_steps.hpp>
#include <ferry/transfer.hpp>

#include "common/table.hpp"
#include "display/headless_context.hpp"

namespace ferry::apps {
namespace {

/// Returns the results for one BGR `image`. The last is that of gl_texture.
std::vector<benchmark_result> measure_display(const device& device, const gl_api& gl,
                                              const cv::Mat& image, seconds budget) {
    const cv::Size size = image.size();
    const frame source = upload(device, image);
    cv::Mat expected;
    cv::cvtColor(image, expected, cv::COLOR_BGR2RGBA);
    benchmark suite;
    const auto add_row = [&](std::string name, GLuint texture, const std::function<void()>& run) {
        const auto verify = [&] {
            run();
            const double error = cv::norm(gl.read_texture(texture, size), expected, cv::NORM_INF);
            return verification{error == 0, error};
        };
        suite.add({std::move(name), run, gl.finish, verify});
    };

    std::array<GLuint, 2> plain_textures{};
    gl.create_textures(plain_textures.size(), plain_textures.data());
    gl.set_pixel_storage(GL_UNPACK_ALIGNMENT, 1);
    const auto add_download = [&](std::string name, GLuint texture, GLenum order,
                                  const std::function<cv::Mat()>& download_image) {
        gl.bind_texture(GL_TEXTURE_2D, texture);
        gl.allocate_texture(GL_TEXTURE_2D, 0, GL_RGBA8, size.width, size.height, 0, GL_RGBA,
                            GL_UNSIGNED_BYTE, nullptr);
        add_row(std::move(name), texture, [&, texture, order, download_image] {
            const cv::Mat pixels = download_image();
            gl.bind_texture(GL_TEXTURE_2D, texture);
            gl.write_texture(GL_TEXTURE_2D, 0, 0, 0, size.width, size.height, order,
                             GL_UNSIGNED_BYTE, pixels.data);
        });
    };
    cv::Mat bgr;
    add_download("download, glTexSubImage2D", plain_textures[0], GL_BGR, [&] {
        download(source, bgr);
        return bgr;
    });
    const plan to_rgba{device, {convert(format::rgba8)}, format::bgr8, size};
    cv::Mat rgba = host_mat(device);
    add_download("the same as pinned RGBA", plain_textures[1], GL_RGBA, [&] {
        download(to_rgba.run(source), rgba);
        return rgba;
    });

    gl_texture texture{device, gl.loader};
    add_row(std::format("gl_texture ({})", to_string(texture.get_method())), texture.get_name(),
            [&] { texture.update(source); });
    std::vector<benchmark_result> results = suite.measure(budget);
    gl.delete_textures(plain_textures.size(), plain_textures.data());
    return results;
}

}  // namespace

std::string benchmark_display(const device& device, std::span<const test_image> images,
                              seconds budget) {
    const headless_context context;
    const gl_api& gl = context.get_api();
    table rows{{"size", "method", "us", "spread", "speedup"}, 2};
    for (const test_image& image : images) {
        if (image.pixels.type() != CV_8UC3) {
            throw error{std::format("--display needs 8-bit color images, got {}",
                                    cv::typeToString(image.pixels.type()))};
        }
        const std::vector<benchmark_result> results =
            measure_display(device, gl, image.pixels, budget);
        const timing& baseline =
            std::min(results[0].time, results[1].time,
                     [](const timing& a, const timing& b) { return a.median_us < b.median_us; });
        for (const benchmark_result& result : results) {
            if (!result.verified) {
                throw error{
                    std::format("{} gives pixels that are wrong by {}", result.name, result.error)};
            }
            rows.add_row({std::format("{}x{}", image.pixels.cols, image.pixels.rows), result.name,
                          std::format("{:.0f}", result.time.median_us), format_spread(result.time),
                          format_speedup(result.time, baseline)});
        }
    }
    const auto* const renderer = gl.load<PFNGLGETSTRINGPROC>("glGetString")(GL_RENDERER);
    return std::format("From {} to OpenGL on {}\n{}", device.name(),
                       reinterpret_cast<const char*>(renderer), rows.to_text());
}

}  // namespace ferry::apps
