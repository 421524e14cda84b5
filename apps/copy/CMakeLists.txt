# A library, so that tests can add implementations of their own.
add_library(ferry_copy_parts STATIC
    baselines.cpp
    buffer_rings.cpp
    memcpy_comparison.cpp
    options.cpp
    reports.cpp
    results.cpp
    summary.cpp
    tables.cpp
    test_images.cpp
    transfer_benchmark.cpp
)
ferry_embed(ferry_copy_parts copy_kernels.cl invert.cl)
target_link_libraries(ferry_copy_parts PUBLIC ferry_image_io ferry_plot)
ferry_enable_warnings(ferry_copy_parts)

add_executable(ferry-copy main.cpp)
target_link_libraries(ferry-copy PRIVATE ferry_copy_parts)
ferry_enable_warnings(ferry-copy)

if(FERRY_DISPLAY)
    target_sources(ferry-copy PRIVATE display_benchmark.cpp)
    target_link_libraries(ferry-copy PRIVATE ferry_display)
endif()
