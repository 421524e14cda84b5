add_library(ferry_apps_common STATIC
    benchmark.cpp
    files.cpp
    program.cpp
    size.cpp
    table.cpp
)
target_include_directories(ferry_apps_common PUBLIC ..)
target_link_libraries(ferry_apps_common PUBLIC ferry::ferry Boost::program_options
                                               nlohmann_json::nlohmann_json)
ferry_enable_warnings(ferry_apps_common)

# A separate target, so that ferry-run does not load imgproc.
add_library(ferry_plot STATIC plot.cpp)
target_link_libraries(ferry_plot PUBLIC ferry_apps_common opencv_imgproc)
ferry_enable_warnings(ferry_plot)
