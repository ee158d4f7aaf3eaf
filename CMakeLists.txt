cmake_minimum_required(VERSION 3.21)
project(jitops VERSION 0.2.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(cmake/self_contained.cmake)
include(cmake/xxhash.cmake)
add_subdirectory(runtime)
if(SKBUILD)
  add_subdirectory(python/binding)
endif()
