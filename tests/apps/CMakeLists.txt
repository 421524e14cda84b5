find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

ferry_add_test(test-apps
    bench.cpp
    camera.cpp
    common.cpp
    copy.cpp
    run.cpp
    run_clouds.cpp
    run_image_files.cpp
    run_batches.cpp
    run_statistics.cpp
    run_step_options.cpp
    ../image_io/inputs.cpp
)
target_link_libraries(test-apps
    PRIVATE ferry-test-reference ferry_camera_parts ferry_copy_parts nlohmann_json::nlohmann_json opencv_imgcodecs ZLIB::ZLIB
            ${ferry_opencv_calib3d})
add_dependencies(test-apps ferry-bench ferry-camera ferry-copy ferry-run)
set_source_files_properties(bench.cpp PROPERTIES
    COMPILE_DEFINITIONS "FERRY_BENCH=\"$<TARGET_FILE:ferry-bench>\";$<$<BOOL:${FERRY_VIDEO}>:FERRY_VIDEO>")
set_source_files_properties(camera.cpp PROPERTIES
    COMPILE_DEFINITIONS FERRY_CAMERA="$<TARGET_FILE:ferry-camera>")
set_source_files_properties(copy.cpp PROPERTIES
    COMPILE_DEFINITIONS FERRY_COPY="$<TARGET_FILE:ferry-copy>")
set_source_files_properties(run.cpp run_clouds.cpp run_image_files.cpp run_batches.cpp run_statistics.cpp
    run_step_options.cpp
    PROPERTIES COMPILE_DEFINITIONS FERRY_RUN="$<TARGET_FILE:ferry-run>")
