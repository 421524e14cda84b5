add_library(ferry-test-reference STATIC
    formats.cpp
    point_steps.cpp
    reference_check.cpp
    reference_image.cpp
    reference_pipeline.cpp
    statistics.cpp
    stencils.cpp
    warps.cpp
    yuv.cpp
)
target_link_libraries(ferry-test-reference PUBLIC ferry-test-support)
ferry_reuse_precompiled_headers(ferry-test-reference ferry-test-support)
ferry_enable_warnings(ferry-test-reference)
