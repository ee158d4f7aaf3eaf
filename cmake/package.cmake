# What find_package(jitops) and add_subdirectory give: jitops::jitops, the C API, and jitops::torch, the adapter.
include(CMakePackageConfigHelpers)

# It brings libtorch along where the caller has found one, and never looks for one itself.
add_library(jitops_torch INTERFACE)
add_library(jitops::torch ALIAS jitops_torch)
set_target_properties(jitops_torch PROPERTIES EXPORT_NAME torch)
target_compile_features(jitops_torch INTERFACE cxx_std_17)
target_link_libraries(jitops_torch INTERFACE jitops ${CMAKE_DL_LIBS} "$<TARGET_NAME_IF_EXISTS:torch>")

# The adapter has a header for each family of operators. This one lists them.
set(headers "${PROJECT_SOURCE_DIR}/runtime/include")
set(generated "${PROJECT_BINARY_DIR}/include")
file(GLOB families CONFIGURE_DEPENDS RELATIVE "${headers}" "${headers}/jitops/torch/ops/*.hpp")
list(TRANSFORM families REPLACE ".+" "#include \"\\0\"")
list(JOIN families "\n" families)
file(CONFIGURE OUTPUT "${generated}/jitops/torch/ops.hpp" CONTENT "#pragma once\n\n${families}\n")
target_include_directories(jitops_torch INTERFACE "$<BUILD_INTERFACE:${generated}>")

# Always `lib`, where the Python package looks. Every path in the package is relative, so it may be moved.
install(TARGETS jitops jitops_torch EXPORT jitops LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY "${headers}/" "${generated}/" DESTINATION include)
install(EXPORT jitops NAMESPACE jitops:: FILE jitopsTargets.cmake DESTINATION lib/cmake/jitops)

set(version_file "${PROJECT_BINARY_DIR}/jitopsConfigVersion.cmake")
write_basic_package_version_file("${version_file}" COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/jitopsConfig.cmake" "${version_file}" DESTINATION lib/cmake/jitops)
