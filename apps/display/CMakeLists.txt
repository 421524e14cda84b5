# Only the headers of GLFW, EGL and OpenGL are needed. Their libraries are loaded on first use.
add_library(ferry_display STATIC
    gl_api.cpp
    headless_context.cpp
    shared_library.cpp
    window.cpp
)
target_include_directories(ferry_display SYSTEM PUBLIC ${GLFW_INCLUDE_DIRS} ${EGL_INCLUDE_DIRS})
target_compile_definitions(ferry_display PUBLIC FERRY_DISPLAY)
target_link_libraries(ferry_display PUBLIC ferry_apps_common PRIVATE ${CMAKE_DL_LIBS})
ferry_enable_warnings(ferry_display)
