find_package(OpenCV REQUIRED COMPONENTS core imgproc)

add_library(ferry-test-reference-graph STATIC reference_graph.cpp)
target_link_libraries(ferry-test-reference-graph PUBLIC ferry-test-reference)
ferry_reuse_precompiled_headers(ferry-test-reference-graph ferry-test-support)
ferry_enable_warnings(ferry-test-reference-graph)

ferry_add_test(test-steps
    alpha.cpp
    chained_stencils.cpp
    corrections.cpp
    fusion_semantics.cpp
    histograms.cpp
    integer_kernels.cpp
    known_answers.cpp
    merges.cpp
    opencv_comparison.cpp
    random_graphs.cpp
    random_pipelines.cpp
    reduction_plans.cpp
    reference_sweep.cpp
    statistics.cpp
    surround_view.cpp
    tiles.cpp
    yuv_formats.cpp
)
target_link_libraries(test-steps PRIVATE ferry-test-reference-graph opencv_imgproc)
