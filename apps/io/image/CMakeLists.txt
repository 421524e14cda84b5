find_package(PkgConfig REQUIRED)
# libvips is loaded on first use, so --as-needed leaves it out. It depends on all the others.
pkg_check_modules(image_codecs REQUIRED IMPORTED_TARGET
    vips>=8.14 libexif libjpeg libtiff-4 libwebp libwebpmux libxml-2.0 OpenEXR>=3 zlib)

add_library(ferry_image_io STATIC
    bmp.cpp
    codec.cpp
    exif.cpp
    exr.cpp
    jpeg.cpp
    jpeg2000.cpp
    libvips.cpp
    netpbm.cpp
    pixels.cpp
    png.cpp
    radiance.cpp
    read_image.cpp
    sun_raster.cpp
    tiff_decoder.cpp
    tiff_directory.cpp
    tiff_encoder.cpp
    tiff_file.cpp
    webp.cpp
    write_image.cpp
    xmp.cpp
)
target_link_libraries(ferry_image_io
    PUBLIC ferry_apps_common PRIVATE PkgConfig::image_codecs ${CMAKE_DL_LIBS})
target_link_options(ferry_image_io INTERFACE LINKER:--export-dynamic-symbol=vips_guess_prefix)
ferry_enable_warnings(ferry_image_io)
