ferry_add_test(test-pipeline
    bands.cpp
    batches.cpp
    custom_steps.cpp
    errors.cpp
    execution.cpp
    graph_construction.cpp
    graph_merges.cpp
    graphs.cpp
    intrinsics.cpp
    kernel_source.cpp
    launch_shapes.cpp
    limited_drivers.cpp
    pixel_positions.cpp
    source_regions.cpp
    structure.cpp
)
target_link_libraries(test-pipeline PRIVATE ferry-test-mock ferry-test-reference-graph)
