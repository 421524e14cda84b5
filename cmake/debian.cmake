# The package that cpack builds: everything that cmake --install writes, under /usr.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ferry maintainers" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "A C++20 library that moves images to and from OpenCL devices and runs fused\npipelines on them.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)

# dpkg-shlibdeps adds the libraries that are linked. These are a driver, what the headers and
# ferry-config.cmake need, and libvips, which the programs load on first use.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(depends "pocl-opencl-icd | opencl-icd" "ocl-icd-opencl-dev | opencl-dev"
            "libboost-dev (>= 1.74)" libopencv-dev libvips42)
if(ferry_is_static)
    list(APPEND depends libyaml-cpp-dev)
else()
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

if(FERRY_DISPLAY)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libglfw3, libegl1")
endif()

include(CPack)
