# Turns on the project's warnings for one of its own targets; users' targets never get them.
function(ferry_enable_warnings target)
    if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
        target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
                               $<$<BOOL:${FERRY_WARNINGS_AS_ERRORS}>:-Werror>)
    endif()
endfunction()
