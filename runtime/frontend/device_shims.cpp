#include "frontend/device_shims.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace jitops::frontend {
namespace {

// Names are written as for names_any().
struct Rule {
  std::string_view file;
  std::string_view names;         // any of these calls for the file,
  std::string_view within = "*";  // if the kernel also names one of these
};

constexpr std::string_view kTorch = "at c10 torch";

constexpr std::array kRules{
    Rule{"emulator/rounding.cuh", "*_rn *_rz *_rd *_ru"},
    Rule{"emulator/simd.cuh", "__v*"},
    Rule{"shims/rare_maths.cuh",
         "fma signbit ilogb lrint llrint lround llround frexp ldexp scalbn scalbln fpclassify isnormal isgreater* "
         "isless* isunordered"},
    Rule{"shims/rare_integers.cuh", "int_least* uint_least* int_fast* uint_fast* u_int* u_char u_short u_long ulong"},
    Rule{"shims/legacy_warp.cuh", "__shfl __shfl_up __shfl_down __shfl_xor __ballot __any __all"},
    Rule{"shims/dot_products.cuh", "__dp4a __dp2a_lo __dp2a_hi"},
    Rule{"shims/atomics.cuh", "atomicAdd"},

    Rule{"shims/std.cuh", "std"},
    Rule{"shims/numeric_limits.cuh", "numeric_limits"},
    Rule{"shims/type_traits.cuh",
         "is_* remove_* add_* make_signed* make_unsigned* enable_if* conditional* *_constant true_type false_type "
         "decay* declval void_t type_identity* common_type* underlying_type* conjunction* disjunction* negation "
         "align* invoke_result* result_of*",
         "std"},
    Rule{"shims/tuple.cuh", "pair make_pair minmax array tuple* make_tuple tie get apply *_sequence*", "std"},
    Rule{"shims/functional.cuh",
         "plus minus multiplies divides modulus negate bit_* logical_* *equal* less greater *_element", "std"},
    Rule{"shims/host_library.cuh", "vector *_iterator_tag", "std"},
    Rule{"shims/thrust.cuh", "thrust"},
    Rule{"shims/algorithms.cuh", "run_step", "jitops"},

    Rule{"shims/halves.cuh", "*half* *bfloat16* __low* __high*"},
    Rule{"shims/half_arithmetic.cuh",
         "__hadd* __hsub* __hmul* __hdiv __h2div __hfma* __hcmadd __habs* __hneg* __hmin* __hmax* __his* __heq* __hne* "
         "__hl* __hg* __hb*"},
    Rule{"shims/half_maths.cuh",
         "hceil hfloor hrint htrunc hsqrt hrsqrt hrcp hexp* hlog* hsin hcos htanh* h2ceil h2floor h2rint h2trunc "
         "h2sqrt h2rsqrt h2rcp h2exp* h2log* h2sin h2cos h2tanh*"},
    Rule{"shims/half_rounding.cuh",
         "*_rz *_rd *_ru *2int_rn *2uint_rn *ll_rn *short_rn __short2* __ushort2* __uint2* __ll2* __ull2*",
         "__half2* __bfloat162* *2half_* *2bfloat16_*"},

    Rule{"shims/torch.cuh", "at c10 torch THC*"},
    Rule{"shims/complex.cuh", "complex scalar_value_type is_complex", kTorch},
    Rule{"shims/torch_atomics.cuh", "gpuAtomic* fastAtomicAdd fastSpecializedAtomicAdd"},
    Rule{"shims/torch_warp.cuh", "WARP_SHFL* WARP_BALLOT WARP_SYNC ACTIVE_MASK doLdg cuda_utils"},
    Rule{"shims/torch_utilities.cuh", "numeric_limits load convert _isnan _isinf CUDA_NUM_THREADS", kTorch},
    Rule{"shims/philox.h", "PhiloxCudaState philox", kTorch},
    Rule{"shims/thc_numerics.cuh", "THCNumerics"},
    Rule{"shims/tensor_info.cuh", "TensorInfo IndexToOffset MAX_TENSORINFO_DIMS", kTorch},
    Rule{"shims/arrays.h", "Array aligned_vector", kTorch},
    Rule{"shims/scalar_type.cuh",
         "ScalarType Dtype kByte kChar kShort kInt kLong kHalf kFloat kDouble kBool kBFloat16 kUInt8 kInt8 kInt16 "
         "kInt32 kInt64 kFloat16 kFloat32 kFloat64",
         kTorch},
};

}  // namespace

bool names_any(const std::unordered_set<std::string_view>& names, std::string_view patterns) {
  return std::ranges::any_of(split(patterns, " "), [&](std::string_view pattern) {
    const bool has_open_start = pattern.starts_with('*');
    if (has_open_start) pattern.remove_prefix(1);
    const bool has_open_end = pattern.ends_with('*');
    if (has_open_end) pattern.remove_suffix(1);
    if (!has_open_start && !has_open_end) return names.contains(pattern);
    return std::ranges::any_of(names, [&](std::string_view name) {
      if (has_open_start && has_open_end) return name.find(pattern) != std::string_view::npos;
      return has_open_start ? name.ends_with(pattern) : name.starts_with(pattern);
    });
  });
}

std::string shim_includes(const std::unordered_set<std::string_view>& names) {
  std::string lines = "#include \"shims/cuda.cuh\"\n";
  for (const Rule& rule : kRules) {
    if (names_any(names, rule.within) && names_any(names, rule.names))
      lines += concat("#include \"", rule.file, "\"\n");
  }
  return lines;
}

}  // namespace jitops::frontend
