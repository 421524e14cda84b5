# The phases of the compiler are functions of plain data, so these tests need no device.
ferry_add_test(test-compiler
    bounds_inference.cpp
    code_generation.cpp
    fusion.cpp
    lowering.cpp
    type_inference.cpp
)
target_include_directories(test-compiler PRIVATE ${PROJECT_SOURCE_DIR}/lib/src)
