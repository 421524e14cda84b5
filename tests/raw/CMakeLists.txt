find_package(OpenCV REQUIRED COMPONENTS core imgcodecs imgproc)

ferry_add_test(test-raw
    color_spaces.cpp
    corrections.cpp
    demosaic.cpp
    packing.cpp
    reference_raw.cpp
)
target_link_libraries(test-raw PRIVATE ferry-test-reference opencv_imgcodecs opencv_imgproc)
