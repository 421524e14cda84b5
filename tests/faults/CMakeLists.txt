ferry_add_test(test-faults
    fault_injection.cpp
    minimal_devices.cpp
    soak.cpp
)
target_link_libraries(test-faults PRIVATE ferry-test-mock ferry-test-reference)
