find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS unit_test_framework)
find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)

# The assertion macros take far longer to optimise than to run.
add_compile_options($<$<CXX_COMPILER_ID:GNU,Clang>:-Og>)

add_library(ferry-test-support STATIC
    support/checks.cpp
    support/cuda.cpp
    support/devices.cpp
    support/images.cpp
    support/main.cpp
    support/process.cpp
)
target_include_directories(ferry-test-support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(support/cuda.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/lib/src)
target_compile_definitions(ferry-test-support PUBLIC BOOST_TEST_DYN_LINK)
target_link_libraries(ferry-test-support
    PUBLIC ferry::ferry ferry_process Boost::unit_test_framework Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(ferry-test-support PRIVATE
    <boost/compute/command_queue.hpp> <boost/test/unit_test.hpp> <opencv2/core.hpp> <future>)
ferry_enable_warnings(ferry-test-support)

# CMake warns about REUSE_FROM if precompiled headers are disabled, as they are for the lint.
function(ferry_reuse_precompiled_headers target provider)
    if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
        target_precompile_headers(${target} REUSE_FROM ${provider})
    endif()
endfunction()

# ferry_add_test(NAME SOURCE...) makes the Boost.Test program bin/NAME and registers it with CTest.
# The support library supplies main().
function(ferry_add_test name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE ferry-test-support)
    ferry_reuse_precompiled_headers(${name} ferry-test-support)
    ferry_enable_warnings(${name})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800)  # Sanitizers slow the driver's compiler.
endfunction()

ferry_add_test(test-runtime
    runtime/autotuner.cpp
    runtime/device_selection.cpp
    runtime/process_state.cpp
    runtime/program_cache.cpp
)
target_include_directories(test-runtime PRIVATE ${PROJECT_SOURCE_DIR}/lib/src)
ferry_add_test(test-memory
    memory/format.cpp
    memory/frame.cpp
    memory/host_memory.cpp
    memory/kernel_launch.cpp
    memory/lifetime.cpp
    memory/mapping.cpp
    memory/submit.cpp
)
target_link_libraries(test-memory PRIVATE opencv_imgcodecs)
ferry_add_test(test-transfer
    transfer/async.cpp
    transfer/autotuner.cpp
    transfer/borrow.cpp
    transfer/copy.cpp
    transfer/routes.cpp
    transfer/threads.cpp
)

add_subdirectory(calibration)
add_subdirectory(camera)
add_subdirectory(compiler)
add_subdirectory(examples)
add_subdirectory(faults)
add_subdirectory(interop)
add_subdirectory(mock)
add_subdirectory(reference)
add_subdirectory(pipeline)
add_subdirectory(steps)
add_subdirectory(model_input)
add_subdirectory(raw)
add_subdirectory(stream)
add_subdirectory(depth)

# Each public header must compile alone, as C++20.
get_target_property(library_directory ferry SOURCE_DIR)
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS RELATIVE ${library_directory}/include
     ${library_directory}/include/*.hpp)
list(FILTER public_headers EXCLUDE REGEX /detail/)
add_library(test-headers OBJECT)
foreach(header IN LISTS public_headers)
    file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(test-headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
endforeach()
target_link_libraries(test-headers PRIVATE ferry::ferry)
set_target_properties(test-headers PROPERTIES CXX_STANDARD 20)
ferry_enable_warnings(test-headers)

# The scripts in .ci build these. The target only shows them to clang-tidy.
add_library(test-scripted OBJECT EXCLUDE_FROM_ALL package/user.cpp support/visible_threads.cpp)
target_link_libraries(test-scripted PRIVATE ferry::ferry)

if(FERRY_BUILD_APPS)
    add_subdirectory(apps)
    add_subdirectory(fuzz)
    add_subdirectory(image_io)
endif()
if(FERRY_BUILD_APPS AND FERRY_DISPLAY)
    add_subdirectory(display)
endif()
if(FERRY_BUILD_APPS AND FERRY_VIDEO)
    add_subdirectory(video)
endif()
