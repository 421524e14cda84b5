# A user's project, which .ci/install builds. With FERRY_URL it fetches ferry, and else finds it.
cmake_minimum_required(VERSION 4.4)
project(user LANGUAGES CXX)

if(FERRY_URL)
    include(FetchContent)
    FetchContent_Declare(ferry GIT_REPOSITORY ${FERRY_URL} GIT_TAG main)
    FetchContent_MakeAvailable(ferry)

    get_directory_property(directories DIRECTORY ${ferry_SOURCE_DIR} SUBDIRECTORIES)
    if(NOT directories STREQUAL "${ferry_SOURCE_DIR}/lib")
        message(FATAL_ERROR "ferry builds more than its library: ${directories}")
    endif()
    if(CMAKE_BUILD_TYPE)
        message(FATAL_ERROR "ferry chose the build type ${CMAKE_BUILD_TYPE}")
    endif()
else()
    find_package(ferry 0.1 REQUIRED)
endif()

add_library(code OBJECT user.cpp)
set_target_properties(code PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(code PUBLIC ferry::ferry)

add_executable(user)
add_library(plugin MODULE)
target_link_libraries(user PRIVATE code)
target_link_libraries(plugin PRIVATE code)
