# cmake -DPAGES=LIST -DOUTPUT=FILE -P extract_blocks.cmake
#
# Writes the C++ blocks of PAGES to one source file, with #line directives so that errors name the
# page and line. Each block becomes a member function of its page's context in manual.hpp. A block
# that contains OpenCL C also becomes a test case, because OpenCL C is compiled only at run time.
cmake_minimum_required(VERSION 4.4)

set(opencl_pattern "kernel void|_step\\(|\\.code = |BOOST_COMPUTE_(FUNCTION|CLOSURE)")

# Removes the text up to the end of the first match of `pattern` from `rest`, and advances `line`.
# Sets `prefix` to the text before the match, and `match` to the match, or to "" if there is none.
function(consume_through pattern)
    string(REGEX MATCH "${pattern}" match "${rest}")
    string(FIND "${rest}" "${match}" start)
    string(SUBSTRING "${rest}" 0 ${start} prefix)
    string(LENGTH "${prefix}${match}" length)
    string(SUBSTRING "${rest}" ${length} -1 rest)
    string(REGEX REPLACE "[^\n]" "" newlines "${prefix}${match}")
    string(LENGTH "${newlines}" line_count)
    math(EXPR line "${line} + ${line_count}")
    foreach(result IN ITEMS match prefix rest line)
        set(${result} "${${result}}" PARENT_SCOPE)
    endforeach()
endfunction()

# Appends the block `code` of `page` to `source`. `code` starts with the newline of line `fence`.
function(append_block page fence code)
    cmake_path(GET page STEM stem)
    string(MAKE_C_IDENTIFIER "${stem}_page" scope)
    string(TOLOWER ${scope} scope)
    set(line_directive "#line ${fence} \"${page}\"\n")
    # The block's headers are included at file scope first, so that their include guards make the
    # directives inside the function no-ops.
    string(REGEX MATCH "^(\n *#include [^\n]*)+" includes "${code}")
    string(APPEND source "${line_directive}${includes}\nnamespace manual::${scope} {\n"
           "${line_directive}struct line_${fence} : context { void run() {${code}\n}};\n}\n")
    if(code MATCHES "${opencl_pattern}")
        string(APPEND source "${line_directive}BOOST_AUTO_TEST_CASE(${scope}_line_${fence}) { "
               "BOOST_TEST(manual::check_block<manual::${scope}::line_${fence}>()); }\n")
    endif()
    set(source "${source}" PARENT_SCOPE)
endfunction()

set(source "#include \"examples/manual.hpp\"\n")
foreach(page IN LISTS PAGES)
    file(READ "${page}" rest)
    string(PREPEND rest "\n")
    set(line 0)
    while(TRUE)
        consume_through("\n *(```|~~~)[^\n]*")
        if(match STREQUAL "")
            break()
        endif()
        set(fence ${line})
        string(REGEX MATCH "[A-Za-z+]+" language "${match}")
        string(TOLOWER "${language}" language)
        consume_through("\n *(```|~~~)")
        if(match STREQUAL "")
            message(FATAL_ERROR "${page}:${fence}: the code block has no closing fence")
        elseif(language STREQUAL "cpp")
            append_block("${page}" ${fence} "${prefix}")
        elseif(language MATCHES "^(c|cc|c\\+\\+|cxx|h|hpp|cl|opencl)$")
            message(FATAL_ERROR "${page}:${fence}: the block's language is ${language}, expected cpp")
        endif()
    endwhile()
endforeach()
file(WRITE "${OUTPUT}" "${source}")
