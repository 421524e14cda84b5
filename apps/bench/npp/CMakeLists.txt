add_library(ferry-bench-npp MODULE
    analysis.cpp library.cpp point_operations.cpp stencils.cpp warps.cpp)
set_target_properties(ferry-bench-npp PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:ferry-bench>)
target_include_directories(ferry-bench-npp PRIVATE ../..)
target_include_directories(ferry-bench-npp SYSTEM PRIVATE ${NPP_INCLUDE_DIR})
target_link_libraries(ferry-bench-npp PRIVATE opencv_core CUDA::cudart_static
    CUDA::nppial CUDA::nppicc CUDA::nppidei CUDA::nppif CUDA::nppig CUDA::nppim CUDA::nppist
    CUDA::nppitc)
ferry_enable_warnings(ferry-bench-npp)
