find_package(OpenCV REQUIRED COMPONENTS core imgproc)

ferry_add_test(test-interop
    cuda.cpp
    iterators.cpp
    tensors.cpp
    umat.cpp
)
set_source_files_properties(cuda.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/lib/src)
target_link_libraries(test-interop PRIVATE ferry-test-mock opencv_imgproc)
