find_package(OpenCV REQUIRED COMPONENTS ${ferry_opencv_calib3d} core imgcodecs imgproc)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples programs)
get_directory_property(examples DIRECTORY ${PROJECT_SOURCE_DIR}/examples BUILDSYSTEM_TARGETS)
# Headers take nearly all of an example's compile time, so the examples share a precompiled header.
target_precompile_headers(example-tutorial PRIVATE <ferry/ferry.hpp> <opencv2/imgcodecs.hpp>)
foreach(example IN LISTS examples)
    if(NOT example STREQUAL "example-tutorial")
        ferry_reuse_precompiled_headers(${example} example-tutorial)
    endif()
    ferry_enable_warnings(${example})
endforeach()
set_property(SOURCE commands.cpp links.cpp markdown.cpp results.cpp PROPERTY COMPILE_DEFINITIONS
    FERRY_ROOT="${PROJECT_SOURCE_DIR}" FERRY_PROGRAMS="$<TARGET_FILE_DIR:example-tutorial>"
    FERRY_HAS_VIDEO=$<BOOL:${FERRY_VIDEO}>)

ferry_add_test(test-examples results.cpp)
add_dependencies(test-examples ${examples})
target_link_libraries(test-examples PRIVATE ${ferry_opencv_calib3d} opencv_imgcodecs opencv_imgproc)

# The links and shell commands of every page.
if(FERRY_BUILD_APPS)
    ferry_add_test(test-manual-pages commands.cpp links.cpp markdown.cpp)
    add_dependencies(test-manual-pages ${examples} ferry-bench ferry-camera ferry-copy ferry-run)
endif()

# The C++ blocks of every page.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT manual.cpp DEPENDS extract_blocks.cmake ${pages} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=manual.cpp
            -P ${CMAKE_CURRENT_SOURCE_DIR}/extract_blocks.cmake)
ferry_add_test(test-manual ${CMAKE_CURRENT_BINARY_DIR}/manual.cpp)
set_target_properties(test-manual PROPERTIES CXX_STANDARD 20 DISABLE_PRECOMPILE_HEADERS ON)
# A block may leave its results unused, and may shadow a member of its page's context.
target_compile_options(test-manual PRIVATE "$<$<CXX_COMPILER_ID:GNU,Clang>:-O0;-Wno-shadow>"
    "$<$<CXX_COMPILER_ID:GNU,Clang>:-Wno-unused-variable;-Wno-unused-but-set-variable>")
