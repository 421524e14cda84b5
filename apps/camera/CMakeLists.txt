# A library, so that tests can verify pose upload methods of their own.
add_library(ferry_camera_parts STATIC
    lens_benchmark.cpp
    options.cpp
    pose_benchmark.cpp
    pose_upload_methods.cpp
    reports.cpp
    scene_renderer.cpp
    trajectory.cpp
)
ferry_embed(ferry_camera_parts scene.cl transform_rays.cl
            ${PROJECT_SOURCE_DIR}/data/calibrations/wide.yaml)
target_link_libraries(ferry_camera_parts PUBLIC ferry_apps_common ferry_image_io
                                         PRIVATE ${ferry_opencv_calib3d})
ferry_enable_warnings(ferry_camera_parts)

add_executable(ferry-camera main.cpp)
target_link_libraries(ferry-camera PRIVATE ferry_camera_parts)
ferry_enable_warnings(ferry-camera)

if(FERRY_DISPLAY)
    target_sources(ferry-camera PRIVATE flight.cpp)
    target_link_libraries(ferry-camera PRIVATE ferry_display)
endif()
