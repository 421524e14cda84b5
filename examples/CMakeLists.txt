# Each source file is a complete program, built as bin/example-NAME.
find_package(OpenCV REQUIRED COMPONENTS ${ferry_opencv_calib3d} core imgcodecs)

set(CMAKE_CXX_STANDARD 20)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(example-${name} ${source})
    target_link_libraries(example-${name} PRIVATE ferry::ferry opencv_imgcodecs)
endforeach()
target_link_libraries(example-stereo_to_cloud PRIVATE ${ferry_opencv_calib3d})
