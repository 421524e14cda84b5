ferry_add_test(test-calibration
    colmap.cpp
    corpus.cpp
    errors.cpp
    formats.cpp
    mounts.cpp
    rigs.cpp
    tool_formats.cpp
    trajectory.cpp
    writer.cpp
)
target_compile_definitions(test-calibration PRIVATE FERRY_DATA_DIRECTORY="${PROJECT_SOURCE_DIR}/data")
