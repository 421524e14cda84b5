find_package(OpenCV REQUIRED COMPONENTS ${ferry_opencv_calib3d} core imgcodecs imgproc video)

ferry_add_test(test-depth
    clouds.cpp
    registration.cpp
    stereo.cpp
)
target_link_libraries(test-depth
    PRIVATE ferry-test-mock ferry-test-reference ${ferry_opencv_calib3d} opencv_imgcodecs opencv_imgproc opencv_video)
