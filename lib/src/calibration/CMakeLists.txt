find_package(nlohmann_json 3.9 REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)

target_sources(ferry PRIVATE
    ${CMAKE_CURRENT_LIST_DIR}/basalt.cpp
    ${CMAKE_CURRENT_LIST_DIR}/calibration.cpp
    ${CMAKE_CURRENT_LIST_DIR}/colmap.cpp
    ${CMAKE_CURRENT_LIST_DIR}/json.cpp
    ${CMAKE_CURRENT_LIST_DIR}/kalibr.cpp
    ${CMAKE_CURRENT_LIST_DIR}/kitti.cpp
    ${CMAKE_CURRENT_LIST_DIR}/key_value_parsers.cpp
    ${CMAKE_CURRENT_LIST_DIR}/mounts.cpp
    ${CMAKE_CURRENT_LIST_DIR}/nerfstudio.cpp
    ${CMAKE_CURRENT_LIST_DIR}/node.cpp
    ${CMAKE_CURRENT_LIST_DIR}/open3d.cpp
    ${CMAKE_CURRENT_LIST_DIR}/opencv.cpp
    ${CMAKE_CURRENT_LIST_DIR}/orb_slam.cpp
    ${CMAKE_CURRENT_LIST_DIR}/ost.cpp
    ${CMAKE_CURRENT_LIST_DIR}/parsers.cpp
    ${CMAKE_CURRENT_LIST_DIR}/text.cpp
    ${CMAKE_CURRENT_LIST_DIR}/trajectory.cpp
    ${CMAKE_CURRENT_LIST_DIR}/trajectory_header.cpp
    ${CMAKE_CURRENT_LIST_DIR}/value_readers.cpp
    ${CMAKE_CURRENT_LIST_DIR}/writer.cpp
    ${CMAKE_CURRENT_LIST_DIR}/xml.cpp
    ${CMAKE_CURRENT_LIST_DIR}/yaml.cpp
    ${CMAKE_CURRENT_LIST_DIR}/zed.cpp
)
# yaml-cpp's target has a namespace from 0.8 on.
if(TARGET yaml-cpp::yaml-cpp)
    target_link_libraries(ferry PRIVATE yaml-cpp::yaml-cpp)
else()
    target_link_libraries(ferry PRIVATE yaml-cpp)
endif()
target_link_libraries(ferry PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
