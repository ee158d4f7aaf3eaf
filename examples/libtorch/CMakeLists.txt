cmake_minimum_required(VERSION 3.21)
project(detect LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20 CACHE STRING "Recent libtorch needs 20; jitops needs 17")

if(LIBTORCH)
  include(without_toolkit.cmake)
else()
  find_package(Torch REQUIRED)
endif()
add_executable(detect main.cpp)
target_link_libraries(detect PRIVATE torch)

find_package(jitops REQUIRED)
target_link_libraries(detect PRIVATE jitops::torch)
