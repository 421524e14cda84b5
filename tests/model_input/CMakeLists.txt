ferry_add_test(test-model-input
    antialiasing.cpp
    batches.cpp
    preprocessor.cpp
    steps.cpp
)
target_link_libraries(test-model-input PRIVATE ferry-test-mock ferry-test-reference)
