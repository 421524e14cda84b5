add_executable(ferry-run
    batch.cpp
    calibrated_steps.cpp
    calibration_output.cpp
    cloud_task.cpp
    explanation.cpp
    file_pattern.cpp
    frame_cursor.cpp
    image_input.cpp
    image_output.cpp
    image_sequence_io.cpp
    image_task.cpp
    interrupt.cpp
    io_adapter.cpp
    main.cpp
    mask.cpp
    measurement_report.cpp
    media_type.cpp
    npy.cpp
    option_values.cpp
    orientation.cpp
    pipe_io.cpp
    plan_cache.cpp
    ply.cpp
    progress_bar.cpp
    raw_layout.cpp
    sequence_options.cpp
    sequence_task.cpp
    statistics_runner.cpp
    step_options.cpp
    task_list.cpp
    video_io.cpp
)
target_link_libraries(ferry-run
    PRIVATE ferry_image_io nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
ferry_enable_warnings(ferry-run)

if(FERRY_DISPLAY)
    target_sources(ferry-run PRIVATE show_task.cpp)
    target_link_libraries(ferry-run PRIVATE ferry_display)
endif()
