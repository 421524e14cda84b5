# ferry_embed(TARGET FILE...) compiles text files into a target. For dir/name.ext, the header
# "dir/name.ext.hpp" defines the std::string_view ferry::embedded::name_ext. In the library, dir is
# the whole path below src/.
function(ferry_embed target)
    set(root ${CMAKE_CURRENT_BINARY_DIR}/embedded)
    foreach(file IN LISTS ARGN)
        get_filename_component(path ${file} ABSOLUTE)
        get_filename_component(name ${file} NAME)
        get_filename_component(directory ${path} DIRECTORY)
        if(file MATCHES "^src/(.+)/")
            set(directory ${CMAKE_MATCH_1})
        else()
            get_filename_component(directory ${directory} NAME)
        endif()
        string(MAKE_C_IDENTIFIER ${name} identifier)
        file(READ ${path} text)
        # Written while configuring, so that linters find the header before anything is built.
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
        file(CONFIGURE OUTPUT ${root}/${directory}/${name}.hpp @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace ferry::embedded {
inline constexpr std::string_view @identifier@ = R"embedded(@text@)embedded";
}
]])
    endforeach()
    target_include_directories(${target} SYSTEM PRIVATE ${root})
endfunction()
