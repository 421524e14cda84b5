find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)

# The module is the package itself, so the package has no Python source.
nanobind_add_module(ferry-python NOMINSIZE NB_SUPPRESS_WARNINGS
    cameras.cpp color_steps.cpp
    module.cpp
    plans.cpp
    steps.cpp
    streams.cpp
    tensors.cpp
    warp_steps.cpp
)
set(package_directory ${CMAKE_CURRENT_BINARY_DIR}/ferry)
set_target_properties(ferry-python PROPERTIES
    OUTPUT_NAME __init__ LIBRARY_OUTPUT_DIRECTORY ${package_directory}
    INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(ferry-python PRIVATE ferry::ferry)
ferry_enable_warnings(ferry-python)
# The compiler's runtime may be newer than the one that Python or PyTorch has loaded.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_link_options(ferry-python PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
    target_link_libraries(ferry-python PRIVATE gcc)
endif()

nanobind_add_stub(ferry-python-stub
    MODULE ferry
    OUTPUT ${package_directory}/__init__.pyi
    MARKER_FILE ${package_directory}/py.typed
    PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR}
    DEPENDS ferry-python)

if(SKBUILD)
    install(TARGETS ferry-python LIBRARY DESTINATION ferry)
    install(FILES ${package_directory}/__init__.pyi ${package_directory}/py.typed DESTINATION ferry)
endif()
