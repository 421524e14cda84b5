# The library that starts child processes, for ferry-bench and the tests.
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)

add_library(ferry_process STATIC apps/common/process.cpp)
target_include_directories(ferry_process PUBLIC apps)
target_link_libraries(ferry_process PRIVATE ferry::ferry PkgConfig::GLIB)
ferry_enable_warnings(ferry_process)
