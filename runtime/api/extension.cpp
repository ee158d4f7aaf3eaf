// The functions behind the building and running of extensions.
#include "api/boundary.hpp"
#include "api/import.hpp"
#include "extension/gpu.hpp"
#include "extension/host_source.hpp"
#include "frontend/library_headers.hpp"
#include "frontend/preprocessor.hpp"
#include "jit/hash.hpp"

using namespace jitops;

namespace {

extension::BuildSource import_source(const jitops_private_source& given) {
  return {given.path, api::import_texts(given.include_folders), given.prologue, given.root};
}

}  // namespace

jitops_status jitops_private_scan_source(const jitops_private_source* source, const char** json) {
  return api::guarded({}, [&] { *json = api::reply(import_source(*source).describe()); });
}

jitops_status jitops_private_host_source(const jitops_private_source* source, const char* device_options,
                                         const char** text) {
  return api::guarded({}, [&] {
    extension::BuildSource imported = import_source(*source);
    *text = api::reply_text(extension::host_source(imported, device_options));
  });
}

jitops_status jitops_private_preprocess(const jitops_private_source* source, int arch, const char** json) {
  return api::guarded({}, [&] {
    extension::BuildSource imported = import_source(*source);
    try {
      frontend::Preprocessed result = frontend::preprocess(imported.tree, imported.top_files, arch);
      std::erase_if(result.tokens, [](const frontend::Token& token) { return token.is_directive(); });
      *json = api::reply(Json::array(result.tokens, [](const frontend::Token& token) { return token.text; }));
    } catch (const frontend::SyntaxError& error) {
      imported.tree.refuse(error);
    }
  });
}

jitops_status jitops_private_shim_for(const char* header, const char** text) {
  return api::guarded({}, [&] { *text = api::reply_text(std::string(frontend::shim_for(header))); });
}

jitops_status jitops_private_hash(const char* bytes, size_t count, const char** text) {
  return api::guarded({}, [&] { *text = api::reply_text(hash_text({bytes, count})); });
}

const jitops_ext_gpu* jitops_private_extension_gpu(const jitops_private_framework* framework) {
  return &extension::gpu_table(*framework);
}
