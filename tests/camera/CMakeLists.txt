find_package(OpenCV REQUIRED COMPONENTS ${ferry_opencv_calib3d} core)

ferry_add_test(test-camera
    constants.cpp
    device_camera.cpp
    geometry.cpp
    lenses.cpp
    views.cpp
)
target_link_libraries(test-camera PRIVATE ${ferry_opencv_calib3d})
