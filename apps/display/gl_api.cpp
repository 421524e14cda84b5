#include "display/gl_api.hpp"

namespace ferry::apps {

cv::Mat gl_api::read_texture(GLuint texture, cv::Size size) const {
    cv::Mat pixels{size, CV_8UC4};
    bind_texture(GL_TEXTURE_2D, texture);
    load<PFNGLGETTEXIMAGEPROC>("glGetTexImage")(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                                                pixels.data);
    return pixels;
}

}  // namespace ferry::apps
