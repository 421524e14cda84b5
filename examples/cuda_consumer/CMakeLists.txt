# A project of its own, since it needs the CUDA toolkit and an installed ferry.
cmake_minimum_required(VERSION 4.4)
project(cuda_consumer LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)
find_package(ferry REQUIRED)

# nvcc compiles only the kernel, and so never parses the headers of Boost and OpenCV.
add_library(count_positive STATIC count_positive.cu)
add_executable(cuda-consumer main.cpp)
target_link_libraries(cuda-consumer PRIVATE count_positive ferry::ferry CUDA::cudart)
