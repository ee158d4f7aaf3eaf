# cmake -DFOLDER=... -DOUTPUT=... -P embed_sources.cmake
# Writes the definition of jitops::embedded_sources(): every kernel source in FOLDER, as a string.
file(GLOB_RECURSE names RELATIVE "${FOLDER}" "${FOLDER}/*.cuh" "${FOLDER}/*.h")
list(SORT names)
set(entries "")
foreach(name IN LISTS names)
  file(READ "${FOLDER}/${name}" text)
  # With the suffix, no compiler counts the letters one by one, which takes clang past its limit for a constant.
  string(APPEND entries "    {\"${name}\", R\"jitops(${text})jitops\"sv},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"jit/sources.hpp\"

std::span<const jitops::SourceFile> jitops::embedded_sources() {
  using namespace std::string_view_literals;
  static constexpr SourceFile kFiles[]{
${entries}  };
  return kFiles;
}
")
