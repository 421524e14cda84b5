add_executable(ferry-bench
    baseline_implementations.cpp
    cases.cpp
    command_line_implementations.cpp
    context.cpp
    ferry_implementations.cpp
    implementation_set.cpp
    inputs.cpp
    job.cpp
    jobs/chains.cpp
    jobs/cpp_baselines.cpp
    jobs/custom_code.cpp
    jobs/depth.cpp
    jobs/lenses.cpp
    jobs/library_calls.cpp
    jobs/merges.cpp
    jobs/model_input.cpp
    jobs/point_operations.cpp
    jobs/projections.cpp
    jobs/raw.cpp
    jobs/reductions.cpp
    jobs/stencils.cpp
    jobs/warps.cpp
    lower_bounds.cpp
    main.cpp
    performance_targets.cpp
    reports.cpp
    runner.cpp
    startup.cpp
    test_images.cpp
    umat_fallback.cpp
)
target_link_libraries(ferry-bench
    PRIVATE ferry_image_io ferry_plot ferry_process nlohmann_json::nlohmann_json
            opencv_imgcodecs ${ferry_opencv_calib3d} ${CMAKE_DL_LIBS})
target_precompile_headers(ferry-bench PRIVATE
    <boost/compute/command_queue.hpp> <opencv2/imgproc.hpp> <format> <filesystem> <map>)
# The measured time is spent in the libraries, so -O1 suffices. It halves the build time.
target_compile_options(ferry-bench PRIVATE $<$<CONFIG:Release>:-O1>)
# These loops are timed as a peer, so they need full optimization.
set_source_files_properties(jobs/cpp_baselines.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
if(TARGET opencv_rgbd AND OpenCV_VERSION_MAJOR EQUAL 4)
    target_link_libraries(ferry-bench PRIVATE opencv_rgbd)
    set_source_files_properties(jobs/depth.cpp PROPERTIES COMPILE_DEFINITIONS FERRY_BENCH_RGBD)
endif()
ferry_enable_warnings(ferry-bench)
add_dependencies(ferry-bench ferry-run)

find_package(CUDAToolkit 12.4 QUIET)
find_path(NPP_INCLUDE_DIR nppi.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
set(has_npp OFF)
if(TARGET CUDA::nppig AND NPP_INCLUDE_DIR)
    set(has_npp ON)
endif()
option(FERRY_BENCH_NPP "Build the module that makes NVIDIA's NPP a peer of ferry-bench" ${has_npp})
if(FERRY_BENCH_NPP AND NOT has_npp)
    message(FATAL_ERROR "FERRY_BENCH_NPP needs the CUDA toolkit with NPP")
elseif(FERRY_BENCH_NPP)
    add_subdirectory(npp)
    add_dependencies(ferry-bench ferry-bench-npp)
endif()
