# One module for each interpreter in JITOPS_INTERPRETERS, beside one libjitops.so.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS *.cpp)

if(NOT JITOPS_INTERPRETERS)
  set(JITOPS_INTERPRETERS "${Python_EXECUTABLE}")
endif()

foreach(interpreter IN LISTS JITOPS_INTERPRETERS)
  execute_process(
    COMMAND "${interpreter}" -I -c
            "import sysconfig as s; print(s.get_config_var('EXT_SUFFIX'), s.get_path('include'), sep=';', end='')"
    OUTPUT_VARIABLE facts
    COMMAND_ERROR_IS_FATAL ANY)
  list(POP_FRONT facts suffix headers)
  if(NOT EXISTS "${headers}/Python.h")
    message(FATAL_ERROR "${interpreter} has no Python.h; install its headers (python3-dev on Debian and Ubuntu).")
  endif()

  string(MAKE_C_IDENTIFIER "binding${suffix}" target)
  add_library(${target} MODULE ${binding_sources})
  jitops_self_contained(${target} "PyInit_*")
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME _native SUFFIX "${suffix}" INSTALL_RPATH "$ORIGIN/lib" UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/runtime" "${PROJECT_SOURCE_DIR}/runtime/api")
  target_include_directories(${target} SYSTEM PRIVATE "${headers}")
  # Otherwise pybind11 shares its internals with torch's copy, which has another libstdc++.
  target_compile_definitions(${target} PRIVATE PYBIND11_COMPILER_TYPE="jitops")
  target_link_libraries(${target} PRIVATE jitops pybind11::headers)
  install(TARGETS ${target} LIBRARY DESTINATION .)
endforeach()
