# A project that builds jitops as a part of itself.
cmake_minimum_required(VERSION 3.21)
project(parent LANGUAGES C CXX)

add_subdirectory(../../.. jitops)
add_subdirectory(../../../examples/c example)
if(NOT TARGET jitops::torch)
  message(FATAL_ERROR "add_subdirectory did not define jitops::torch")
endif()

# Only to shorten the test.
target_precompile_headers(jitops PRIVATE
  <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <functional> <map> <memory> <mutex> <optional> <span>
  <stdexcept> <string> <variant> <vector>)

add_executable(on_mock_gpu on_mock_gpu.c)
target_link_libraries(on_mock_gpu PRIVATE jitops::jitops)
