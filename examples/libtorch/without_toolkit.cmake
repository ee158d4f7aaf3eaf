# Defines the target `torch` for the libtorch, or pip's torch package, in the folder LIBTORCH.
#
# With a CUDA build, find_package(Torch) insists on a CUDA toolkit, which neither jitops nor this program uses.
file(STRINGS "${LIBTORCH}/share/cmake/Torch/TorchConfig.cmake" abi_lines REGEX "_GLIBCXX_USE_CXX11_ABI=[01]")
string(REGEX MATCH "_GLIBCXX_USE_CXX11_ABI=[01]" abi "${abi_lines}")

add_library(torch INTERFACE IMPORTED GLOBAL)
target_compile_definitions(torch INTERFACE ${abi})
target_include_directories(torch INTERFACE "${LIBTORCH}/include" "${LIBTORCH}/include/torch/csrc/api/include")
target_link_libraries(torch INTERFACE "${LIBTORCH}/lib/libtorch_cpu.so" "${LIBTORCH}/lib/libc10.so")

# libtorch.so loads the CUDA half, if there is one. No symbol of it is used, so a linker may try to drop it.
target_link_libraries(torch INTERFACE "-Wl,--push-state,--no-as-needed,${LIBTORCH}/lib/libtorch.so,--pop-state")
# Its own dependencies are the loader's business, and some, such as the driver, may be missing where it is built.
target_link_options(torch INTERFACE LINKER:--allow-shlib-undefined)
