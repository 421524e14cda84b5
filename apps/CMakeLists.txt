find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(OpenCV REQUIRED COMPONENTS ${ferry_opencv_calib3d} core imgcodecs imgproc)
find_package(nlohmann_json REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(FFMPEG IMPORTED_TARGET
    libavcodec>=59.37 libavdevice libavformat libavutil libswscale)
option(FERRY_VIDEO "Let ferry-run use video files and cameras" ${FFMPEG_FOUND})
if(FERRY_VIDEO AND NOT FFMPEG_FOUND)
    message(FATAL_ERROR "FERRY_VIDEO needs the libraries of FFmpeg 5.1 or newer")
endif()

# The compiler's runtime is newer than the system's, and installed programs must run without it.
# libgcc.a supplies std::format's float conversions, while the unwinder stays the shared one.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT BUILD_SHARED_LIBS)
    add_link_options(-static-libstdc++)
    link_libraries(gcc)
endif()

add_subdirectory(common)
add_subdirectory(io/image)
add_subdirectory(bench)
add_subdirectory(camera)
add_subdirectory(copy)
add_subdirectory(run)
if(FERRY_VIDEO)
    add_subdirectory(io/video)
endif()
