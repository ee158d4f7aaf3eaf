# The libtorch example, and beside it a library through which Python calls the adapter.
cmake_minimum_required(VERSION 3.21)
project(adapter LANGUAGES CXX)

add_subdirectory(../../../examples/libtorch example)
find_package(jitops REQUIRED)
add_library(cases MODULE cases.cpp)
target_include_directories(cases PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(cases PRIVATE jitops::torch)
target_link_options(cases PRIVATE LINKER:--wrap=jitops_call)
