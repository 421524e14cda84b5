# What cmake --install writes. Its files find each other by relative paths, so the tree may move.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_target_property(library_type ferry TYPE)
string(COMPARE EQUAL ${library_type} STATIC_LIBRARY ferry_is_static)

function(ferry_install_library)
    set_target_properties(ferry PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ferry EXPORT ferry INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(DIRECTORY lib/include/ferry TYPE INCLUDE)
endfunction()

function(ferry_install_cmake_package)
    set(directory ${CMAKE_INSTALL_LIBDIR}/cmake/ferry)
    install(EXPORT ferry NAMESPACE ferry:: FILE ferry-targets.cmake DESTINATION ${directory})
    configure_file(cmake/ferry-config.cmake.in package/ferry-config.cmake @ONLY)
    write_basic_package_version_file(package/ferry-config-version.cmake
                                     COMPATIBILITY SameMinorVersion)
    install(FILES ${PROJECT_BINARY_DIR}/package/ferry-config.cmake
                  ${PROJECT_BINARY_DIR}/package/ferry-config-version.cmake
            DESTINATION ${directory})
endfunction()

function(ferry_install_pkg_config)
    file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
         ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    get_target_property(flags ferry INTERFACE_COMPILE_DEFINITIONS)
    list(TRANSFORM flags PREPEND -D)
    # Boost has no pkg-config file, and as C++20 OpenCV's headers warn unless they are the system's.
    get_target_property(directories Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
    list(APPEND directories ${OpenCV_INCLUDE_DIRS})
    list(REMOVE_ITEM directories ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
    list(TRANSFORM directories PREPEND -isystem)
    list(APPEND flags ${directories})
    list(JOIN flags " " flags)
    # Only one kind of library is installed, so a static one must link without --static. OpenCV's
    # file lists all its modules, and --as-needed keeps those that the user's program calls.
    set(requires "OpenCL opencv${OpenCV_VERSION_MAJOR}")
    if(ferry_is_static)
        string(APPEND requires " yaml-cpp")
    endif()
    configure_file(cmake/ferry.pc.in package/ferry.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/package/ferry.pc
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

function(ferry_install_apps)
    set(apps ferry-bench ferry-camera ferry-copy ferry-run)
    set_target_properties(${apps} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    if(NOT ferry_is_static)
        file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
        set_property(TARGET ${apps} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_library})
    endif()
    install(TARGETS ${apps})
    # ferry-bench looks for the module beside itself. It would make a package depend on CUDA.
    if(TARGET ferry-bench-npp)
        set_target_properties(ferry-bench-npp PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
        install(TARGETS ferry-bench-npp
                LIBRARY DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT npp EXCLUDE_FROM_ALL)
    endif()
endfunction()

ferry_install_library()
ferry_install_cmake_package()
ferry_install_pkg_config()
if(FERRY_BUILD_APPS)
    ferry_install_apps()
endif()
