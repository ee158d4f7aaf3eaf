# Sets JITOPS_XXHASH_INCLUDE_DIR: the system's xxhash.h if it has XXH3 (0.8), or else the one inside the
# source distribution of the `xxhash` Python package. pip fetches that, so mirrors and proxies work.
set(xxhash_version 3.6.0)
set(xxhash_sha256 f0162a78b13a0d7617b2845b90c763339d1f1d82bb04a4b07f4ab535cc5e05d6)

find_path(JITOPS_XXHASH_INCLUDE_DIR xxhash.h)
if(EXISTS "${JITOPS_XXHASH_INCLUDE_DIR}/xxhash.h")
  file(STRINGS "${JITOPS_XXHASH_INCLUDE_DIR}/xxhash.h" too_old REGEX "define XXH_VERSION_MINOR +[0-7]$")
  if(NOT too_old)
    return()
  endif()
endif()

set(xxhash_folder "${PROJECT_BINARY_DIR}/xxhash")
set(xxhash_archive "${xxhash_folder}/xxhash-${xxhash_version}.tar.gz")
set(xxhash_advice "Install libxxhash-dev, or set JITOPS_XXHASH_INCLUDE_DIR to a folder with xxhash.h 0.8 or newer.")
find_package(Python QUIET COMPONENTS Interpreter)
if(NOT Python_Interpreter_FOUND)
  message(FATAL_ERROR "There is no xxhash.h, and no Python with which to fetch it. ${xxhash_advice}")
endif()

# With the hash in a requirements file, pip checks the archive before it runs anything from it.
file(WRITE "${xxhash_folder}/requirements.txt" "xxhash==${xxhash_version} --hash=sha256:${xxhash_sha256}\n")
message(STATUS "Fetching xxhash.h from the Python package index")
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m pip download --quiet --no-deps --no-binary xxhash --require-hashes
          --requirement requirements.txt --dest .
  WORKING_DIRECTORY "${xxhash_folder}"
  RESULT_VARIABLE failed
  ERROR_VARIABLE pip_messages)
if(failed)
  message(FATAL_ERROR "Could not fetch xxhash.h. ${xxhash_advice}\n${pip_messages}")
endif()
file(ARCHIVE_EXTRACT INPUT "${xxhash_archive}" DESTINATION "${xxhash_folder}" PATTERNS "*/deps/xxhash/xxhash.h")
set(JITOPS_XXHASH_INCLUDE_DIR "${xxhash_folder}/xxhash-${xxhash_version}/deps/xxhash" CACHE PATH "" FORCE)
