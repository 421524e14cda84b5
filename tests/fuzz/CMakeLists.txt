# Compiled here only so that they stay in step with the code; .ci/fuzz links and runs them.
add_library(fuzz-targets OBJECT calibration.cpp entry.cpp image.cpp steps.cpp trajectory.cpp)
target_include_directories(fuzz-targets PRIVATE ..)
target_link_libraries(fuzz-targets PRIVATE ferry_image_io)
ferry_enable_warnings(fuzz-targets)
