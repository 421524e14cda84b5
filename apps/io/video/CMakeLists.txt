# ferry-run loads this module from ../lib/ferry, relative to its own directory. The module uses
# only the inline parts of ferry's and OpenCV's headers, and links neither library.
add_library(ferry-video MODULE
    demuxer.cpp
    encoder.cpp
    ffmpeg.cpp
    file_writer.cpp
    format_selection.cpp
    frame_clock.cpp
    metadata.cpp
    module.cpp
    muxer.cpp
    pixel_formats.cpp
    stream_copier.cpp
    stream_reader.cpp
)
target_include_directories(ferry-video PRIVATE ../.. ${PROJECT_SOURCE_DIR}/lib/include)
target_include_directories(ferry-video SYSTEM PRIVATE ${OpenCV_INCLUDE_DIRS})
target_link_libraries(ferry-video PRIVATE PkgConfig::FFMPEG)
set_target_properties(ferry-video PROPERTIES
    PREFIX ""
    CXX_VISIBILITY_PRESET hidden
    INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:ferry-run>/../lib/ferry)
ferry_enable_warnings(ferry-video)
add_dependencies(ferry-run ferry-video)
if(FERRY_INSTALL)
    install(TARGETS ferry-video LIBRARY DESTINATION lib/ferry)
endif()
