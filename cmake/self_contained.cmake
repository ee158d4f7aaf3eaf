# Makes a shared library that cannot clash with the process that loads it: it carries a private
# libstdc++, and exports only the symbols that match a pattern.
#
# libgcc stays shared. With two unwinders, an exception that crosses between libraries aborts.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ JITOPS_HAS_STATIC_LIBSTDCXX)

function(jitops_self_contained target exported)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.exports")
  file(CONFIGURE OUTPUT "${script}" CONTENT "{ global: ${exported}; local: *; };\n")
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20
    CXX_STANDARD_REQUIRED ON
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LINK_DEPENDS "${script}")
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -Wno-unknown-pragmas -ffunction-sections -fdata-sections)
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${script}" LINKER:--exclude-libs,ALL LINKER:--gc-sections
    $<$<BOOL:${JITOPS_HAS_STATIC_LIBSTDCXX}>:-static-libstdc++>)
endfunction()
