cmake_minimum_required(VERSION 3.21)
project(from_c LANGUAGES C)

# Not needed where a parent project has called add_subdirectory(jitops).
if(NOT TARGET jitops::jitops)
  find_package(jitops REQUIRED)
endif()

add_executable(from_c main.c)
target_link_libraries(from_c PRIVATE jitops::jitops)
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
