find_package(nlohmann_json REQUIRED)

ferry_add_test(test-stream
    graph_streams.cpp
    streams.cpp
    timeline.cpp
)
target_link_libraries(test-stream PRIVATE ferry-test-reference nlohmann_json::nlohmann_json)
