set(kernels "${PROJECT_SOURCE_DIR}/kernels_src")
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS "${kernels}/*.cuh" "${kernels}/*.h")
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER runtime_sources EXCLUDE REGEX "/runtime/shims/")

set(embedded "${CMAKE_CURRENT_BINARY_DIR}/embedded_sources.cpp")
set(embedder "${PROJECT_SOURCE_DIR}/cmake/embed_sources.cmake")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${kernels}" "-DOUTPUT=${embedded}" -P "${embedder}"
  DEPENDS ${kernel_sources} "${embedder}"
  VERBATIM)

file(GLOB families CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/ops" ops/*/operators.cpp)
list(TRANSFORM families REPLACE "(.+)/operators.cpp" "FAMILY(\\1)")
list(JOIN families "\n" families)
file(CONFIGURE OUTPUT families.inc CONTENT "${families}\n")
set_source_files_properties(ops/families.cpp PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")

add_library(jitops SHARED ${runtime_sources} "${embedded}")
add_library(jitops::jitops ALIAS jitops)
jitops_self_contained(jitops "jitops_*")
target_include_directories(jitops PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE . "${kernels}")
target_include_directories(jitops SYSTEM PRIVATE "${JITOPS_XXHASH_INCLUDE_DIR}")
set_source_files_properties(api/boundary.cpp PROPERTIES COMPILE_DEFINITIONS "JITOPS_VERSION=\"${PROJECT_VERSION}\"")
set_source_files_properties(api/demangle.cpp PROPERTIES
  COMPILE_DEFINITIONS "JITOPS_STATIC_LIBSTDCXX=$<BOOL:${JITOPS_HAS_STATIC_LIBSTDCXX}>")

# Kernels must round on the CPU as they do on a GPU, and they view memory through several types.
target_compile_options(jitops PRIVATE -ffp-contract=off -fno-math-errno -fno-strict-aliasing)

find_package(Threads REQUIRED)
target_link_libraries(jitops PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Its fork and exit handlers must outlive any dlclose.
target_link_options(jitops PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)

include("${PROJECT_SOURCE_DIR}/cmake/package.cmake")

# The headers that extensions are compiled against. Host and device code share a few.
if(SKBUILD)
  install(DIRECTORY shims "${kernels}/shims" DESTINATION _headers FILES_MATCHING PATTERN "*.h" PATTERN "*.cpp")
endif()
