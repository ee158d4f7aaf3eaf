"""Reading a source takes time and memory in proportion to its size, or else it is refused quickly."""

import time

import pytest
import torch

import jitops
from jitops import _native

MANY = 40_000
LONG = "x" * 100_000


def assert_linear(action, count=MANY):
    """For 20 times the size, quadratic work takes 400 times as long."""

    def seconds(size):
        start = time.thread_time()
        action(size)
        return time.thread_time() - start

    seconds(1)
    assert seconds(count) < 80 * seconds(count // 20) + 0.05


def doubled(text, times=24):
    """Macros that expand to 2 ** times copies of the text."""
    steps = "".join(f"#define A{step + 1} A{step} A{step}\n" for step in range(times))
    return f"#define A0 {text}\n{steps}A{times}\n"


def numbered(pattern, count):
    return "".join(pattern.replace("@", str(number)) for number in range(count))


def host_half(folder, text):
    (folder / "a.cu").write_text(text)
    return _native.host_source(bytes(folder / "a.cu"), [], b"", bytes(folder), [])


ENDLESS = {
    "long tokens": lambda: doubled(LONG),
    "a string of long tokens": lambda: f"#define S(a) #a\n#define T(a) S(a)\n{doubled(LONG)[:-4]}T(A18)",
    "a long parameter": lambda: f"#define F({LONG}) {LONG}\n{doubled('F()')}",
    "pastes of nothing": lambda: doubled("## " * MANY),
    "a skipped option": lambda: f"#define V(...) __VA_OPT__({'a ' * MANY})\n{doubled('V()')}",
    "a long directive": lambda: f"#line {'a ' * MANY}\n#ifndef A\n#define A\n" + '#include "a.cu"\n' * 500 + "#endif",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_all_work_counts_towards_the_limit_on_expansion(tmp_path, name):
    with pytest.raises(ValueError, match="may expand to 16 million tokens"):
        host_half(tmp_path, ENDLESS[name]())


def test_a_macro_of_many_parameters(tmp_path):
    def expand(count):
        macro = f"#define F({numbered('p@, ', count)}...) {'q ' * count} f(p0, ## __VA_ARGS__)"
        assert host_half(tmp_path, f"{macro}\nF({numbered('@, ', count)} end);").endswith(b"f(0, end);\n")

    assert_linear(expand)


def test_many_launches_in_one_statement(tmp_path):
    def rewrite(count):
        assert host_half(tmp_path, f"void f() {{ k{'<<<1, 1>>>()' * count}; }}").count(b"LaunchSettings") == count

    assert_linear(rewrite)


def test_a_launched_kernels_name_has_a_limit(tmp_path):
    with pytest.raises(ValueError, match=r"a\.cu\(1\): a launched kernel's name may have 128 parts"):
        host_half(tmp_path, f"void f() {{ k{'[0]' * 200}<<<1, 1>>>(); }}")


@pytest.mark.parametrize(
    ("declaration", "use", "most"),
    [("using namespace n@;", "", MANY), ("__device__ F p@ = f;", "p@,", MANY // 2), ("", "v,", MANY // 2)],
)
def test_a_large_kernel(tmp_path, declaration, use, most):
    def cut_out(count):
        # The emulator refuses PTX once the program has been cut out, so nothing is compiled.
        kernel = f'__global__ void k(float* out) {{ asm(""); T all[] = {{{numbered(use, count)}}}; }}'
        path = tmp_path / f"{count}.cu"
        path.write_text(f"__device__ int v; __device__ void f() {{}} {numbered(declaration, count)} {kernel}")
        with pytest.raises(RuntimeError, match="cannot run inline PTX"):
            jitops.load(path).k[1, 1](torch.zeros(1))

    assert_linear(cut_out, most)


def test_declarations_do_not_copy_their_namespaces_name(machine):
    def peak_megabytes(namespace):
        (machine.folder / "a.cu").write_text(f"namespace {namespace} {{\n{doubled('a;', 16)}}}")
        program = """
            from jitops import _native
            _native.host_source(b"a.cu", [], b"", b".", [])
            print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        """
        return int(machine.python(program).stdout) / 1024

    assert peak_megabytes("n" * 1000) < peak_megabytes("n") + 20
