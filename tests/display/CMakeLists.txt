ferry_add_test(test-display
    textures.cpp
    windows.cpp
)
target_link_libraries(test-display PRIVATE ferry_display opencv_imgcodecs opencv_imgproc)
add_dependencies(test-display ferry-camera ferry-copy ferry-run)
set_source_files_properties(windows.cpp PROPERTIES
    COMPILE_DEFINITIONS FERRY_PROGRAM_DIRECTORY="$<TARGET_FILE_DIR:ferry-run>")
