# The fuzzers, from only the sources that they need. tools/fuzz.py builds this with clang.
cmake_minimum_required(VERSION 3.21)
project(jitops_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
include("${root}/cmake/xxhash.cmake")

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -g1 -fno-omit-frame-pointer ${sanitizers})
add_link_options(${sanitizers})
# Reaching the real limit on expansion would take a minute under the sanitizers, and would pass for a hang.
add_compile_definitions(_GLIBCXX_ASSERTIONS _GLIBCXX_SANITIZE_VECTOR JITOPS_MAX_EXPANSION=30000)
include_directories("${root}/runtime" "${root}/runtime/include" "${root}/kernels_src" "${JITOPS_XXHASH_INCLUDE_DIR}")

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${root}/runtime" "${root}/runtime/frontend/*.cpp")
list(APPEND sources core/json.cpp core/text.cpp core/os/uninterrupted.cpp jit/hash.cpp
     extension/build_source.cpp extension/host_source.cpp extension/launch_syntax.cpp)
list(TRANSFORM sources PREPEND "${root}/runtime/")
add_library(frontend STATIC ${sources} surroundings.cpp)

# The mutator is not under test, and its branches must not count as coverage.
set_source_files_properties(mutator.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer)
foreach(target preprocessor splitter)
  add_executable(${target} ${target}.cpp mutator.cpp)
  target_link_libraries(${target} PRIVATE frontend)
endforeach()
