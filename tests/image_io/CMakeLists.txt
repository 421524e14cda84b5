find_package(PkgConfig REQUIRED)
pkg_check_modules(image_references REQUIRED
    lcms2 libexif libjpeg libopenjp2 libtiff-4 libwebpmux OpenEXR zlib)

ferry_add_test(test-image-io
    files.cpp
    formats.cpp
    inputs.cpp
    metadata.cpp
    samples.cpp
    tiff.cpp
)
# Not as an imported target, whose -pthread would invalidate the precompiled header.
target_include_directories(test-image-io SYSTEM PRIVATE ${image_references_INCLUDE_DIRS})
target_link_libraries(test-image-io
    PRIVATE ferry_image_io opencv_imgcodecs ${image_references_LINK_LIBRARIES})
