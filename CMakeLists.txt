cmake_minimum_required(VERSION 4.4)
project(ferry VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Image transfer and algorithms on Boost.Compute and OpenCV")

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    message(FATAL_ERROR "ferry needs GCC 13 or newer, but ${CMAKE_CXX_COMPILER} is GCC "
                        "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to a newer compiler.")
endif()

option(FERRY_BUILD_APPS "Build the command-line programs" ${PROJECT_IS_TOP_LEVEL})
option(FERRY_BUILD_PYTHON "Build the Python module, which needs nanobind" OFF)
option(FERRY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FERRY_INSTALL "Give ferry's files to cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(FERRY_WARNINGS_AS_ERRORS "Fail the build on any compiler warning" OFF)

# These apply to ferry's own targets. Its public headers require only C++20.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_link_options($<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)

if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    set(CMAKE_CXX_EXTENSIONS OFF)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
endif()

include(cmake/warnings.cmake)
include(cmake/embed.cmake)

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(OpenCL REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core)
find_package(Threads REQUIRED)

# The modules behind <opencv2/calib3d.hpp>, which the programs and tests use as a peer.
if(OpenCV_VERSION_MAJOR LESS 5)
    set(ferry_opencv_calib3d opencv_calib3d)
else()
    set(ferry_opencv_calib3d opencv_calib opencv_features opencv_geometry opencv_stereo)
endif()

add_subdirectory(lib)
if(FERRY_BUILD_PYTHON)
    add_subdirectory(lib/python)
endif()
if(FERRY_BUILD_APPS OR FERRY_BUILD_TESTS)
    include(cmake/process.cmake)
endif()
if(FERRY_BUILD_APPS)
    add_subdirectory(apps)
endif()
if(FERRY_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(FERRY_INSTALL)
    include(cmake/install.cmake)
    if(PROJECT_IS_TOP_LEVEL)
        include(cmake/debian.cmake)
    endif()
endif()
