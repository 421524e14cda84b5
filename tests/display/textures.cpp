// Tests gl_texture by reading it back, in an EGL context without a window.

#include <future>

#include <opencv2/imgproc.hpp>

#include <ferry/transfer.hpp>

#include "display/headless_context.hpp"
#include "support/cuda.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {
namespace {

struct texture_fixture : device_fixture {
    /// Updates `texture`, and returns its largest difference from `pixels` converted by `code`.
    [[nodiscard]] double measure_error(gl_texture& texture, const frame& target,
                                       const cv::Mat& pixels, int code) const {
        upload(pixels, target);
        texture.update(target);
        cv::Mat expected;
        cv::cvtColor(pixels, expected, code);
        BOOST_TEST(texture.size() == expected.size());
        return cv::norm(gl.read_texture(texture.get_name(), texture.size()), expected,
                        cv::NORM_INF);
    }

    /// Checks each method with the frames of `allocate`, whose size and format change.
    void check_methods(const std::function<frame(const format&, cv::Size)>& allocate) const {
        using method = std::optional<texture_method>;
        for (const method requested : {method{}, method{texture_method::mapped_buffer},
                                       method{texture_method::pinned_copy}}) {
            gl_texture texture{gpu, gl.loader, requested};
            BOOST_TEST_INFO_SCOPE(to_string(texture.get_method()));
            for (int seed = 1; const cv::Size size : {cv::Size{33, 7}, {33, 7}, {640, 481}}) {
                BOOST_TEST(measure_error(texture, allocate(format::bgr8, size),
                                         make_noise(size, CV_8UC3, ++seed),
                                         cv::COLOR_BGR2RGBA) == 0);
            }
            BOOST_TEST(measure_error(texture, allocate(format::bgra8, {9, 9}).region({1, 2, 5, 3}),
                                     make_noise({5, 3}, CV_8UC4), cv::COLOR_BGRA2RGBA) == 0);
            const cv::Mat yuv = make_noise({32, 24}, CV_8UC1) / 2 + 64;
            BOOST_TEST(measure_error(texture, allocate(format::nv12, {32, 16}), yuv,
                                     cv::COLOR_YUV2RGBA_NV12) <= 1);
            BOOST_TEST(gl.get_error() == 0U);
        }
    }

    apps::headless_context context;
    const apps::gl_api& gl = context.get_api();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(textures, texture_fixture)

BOOST_AUTO_TEST_CASE(each_method_writes_the_converted_pixels) {
    check_methods([&](const format& pixels, cv::Size size) { return frame{gpu, pixels, size}; });
}

BOOST_AUTO_TEST_CASE(cuda_frames_stay_on_the_gpu, *require_cuda()) {
    BOOST_TEST(to_string(gl_texture{gpu, gl.loader}.get_method()) == "cuda");
    const cuda_stream stream{gpu};
    check_methods(
        [&](const format& pixels, cv::Size size) { return stream.allocate(pixels, size); });
}

BOOST_AUTO_TEST_CASE(update_ignores_and_keeps_the_state_of_the_context) {
    GLuint own_texture = 0;
    gl.create_textures(1, &own_texture);
    gl.bind_texture(GL_TEXTURE_2D, own_texture);
    gl.set_pixel_storage(GL_UNPACK_ROW_LENGTH, 3);
    gl_texture texture{gpu, gl.loader};
    const cv::Mat pixels = make_noise({7, 5}, CV_8UC4);
    texture.update(upload(gpu, pixels, format::rgba8));
    const auto query_integer = [&](GLenum name) {
        GLint value = 0;
        gl.load<PFNGLGETINTEGERVPROC>("glGetIntegerv")(name, &value);
        return static_cast<GLuint>(value);
    };
    BOOST_TEST(query_integer(GL_TEXTURE_BINDING_2D) == own_texture);
    BOOST_TEST(query_integer(GL_UNPACK_ROW_LENGTH) == 3U);
    BOOST_TEST(query_integer(GL_PIXEL_UNPACK_BUFFER_BINDING) == 0U);
    BOOST_TEST(check_bytes_equal(gl.read_texture(texture.get_name(), pixels.size()), pixels));
}

BOOST_AUTO_TEST_CASE(invalid_uses_are_rejected) {
    gl_texture texture{gpu, gl.loader};
    FERRY_CHECK_ERROR("GL_MAX_TEXTURE_SIZE", texture.update({gpu, format::mono8, {1 << 17, 1}}));
    FERRY_CHECK_ERROR("another device", texture.update({device{}, format::mono8, {4, 4}}));
    FERRY_CHECK_ERROR("empty", texture.update({}));
    FERRY_CHECK_ERROR("glGetIntegerv", gl_texture{gpu, {}});
    auto without_context = std::async(std::launch::async, [&] { gl_texture{gpu, gl.loader}; });
    FERRY_CHECK_ERROR("no OpenGL context is current", without_context.get());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
