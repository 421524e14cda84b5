# An object library, so that the linker always prefers its OpenCL functions to the loader's.
add_library(ferry-test-mock OBJECT interception.cpp overrides.cpp)
target_link_libraries(ferry-test-mock PUBLIC ferry-test-support ${CMAKE_DL_LIBS})
ferry_enable_warnings(ferry-test-mock)
