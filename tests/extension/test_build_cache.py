"""The cache of built files, shared by processes that race and die."""

import json
import os
import time

import pytest

from support.building import SCALE, write_new
from support.environments import write_files

pytestmark = pytest.mark.compiler

# Ranks are forked, to import torch only once.
RANKS = """
    import os, signal, sys, traceback
    import torch
    from jitops._build.toolchain import Compiler
    from jitops.cpp_extension import load

    def start(fatal_flag=None):
        if pid := os.fork():
            return pid
        run = Compiler.run

        def watched(compiler, arguments, *rest):
            if fatal_flag in arguments:
                with open(arguments[arguments.index("-o") + 1], "w") as output:
                    output.write("the first half")
                os.kill(os.getpid(), signal.SIGKILL)
            with open("commands", "a") as log:
                log.write("-xc++-header " if "-xc++-header" in arguments else f"{arguments[0]} ")
            return run(compiler, arguments, *rest)

        Compiler.run = watched
        try:
            os._exit(load("scale", ["scale.cpp", "factor.cpp"], extra_include_paths=["include"]).factor())
        except Exception:
            traceback.print_exc()
            os._exit(1)

    def finish(pid):
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def count_commands():
        words = open("commands").read().split()
        os.remove("commands")
        return [words.count(flag) for flag in ("-xc++-header", "-c", "-shared")]

    assert finish(start("-xc++-header")) == -signal.SIGKILL
    count_commands()
    assert [finish(pid) for pid in [start() for _ in range(8)]] == [3] * 8
    headers, objects, links = count_commands()
    assert (headers, links) == (1, 1) and objects <= 2

    with open("include/factor.h", "w") as header:
        header.write("#define FACTOR 4")
    assert [finish(start(flag)) for flag in ("-c", "-shared", None)] == [-signal.SIGKILL, -signal.SIGKILL, 4]
    assert count_commands() == [0, 1, 1]

    os.environ["PATH"] = ""
    assert finish(start()) == 4, "a cached module needs no compiler"
    assert "setuptools" not in sys.modules
"""

BUILD = """
    import ctypes
    from jitops._build import builder, loading
    (path,) = builder.build([loading.recipe_for("get", "get.c", [], [], [], [])])
    print(ctypes.CDLL(path).get(), path)
"""


def test_eight_ranks_build_once_and_killed_builds_do_no_harm(machine):
    write_new(machine.folder, SCALE)
    machine.python(RANKS)

    assert json.loads(machine.jitops("cache", "info", "--json").stdout)["extensions"]["modules"] == 2
    assert "2 built modules" in machine.jitops("cache", "info").stdout
    machine.jitops("cache", "clear")
    assert list((machine.cache / "extensions").iterdir()) == []


def test_old_files_beyond_the_limit_are_removed(machine):
    folder = machine.cache / "extensions"
    ages = {"oldest.o": 9000, "older.o": 8000, "scratch-dead": 7000, "scratch-live": 60, "recent.o": 60}
    write_files(folder, {name + "/half.o" * name.startswith("scratch"): "x" * 400_000 for name in ages})
    for name, seconds in ages.items():
        os.utime(folder / name, (time.time() - seconds,) * 2)
    write_files(machine.folder, {"get.c": "int get(void) { return 5; }"})
    machine.python(BUILD, JITOPS_CACHE_LIMIT="1M")
    assert [name for name in ages if (folder / name).exists()] == ["older.o", "scratch-live", "recent.o"]


def test_a_build_needs_no_cache(machine):
    write_files(machine.folder, {"get.c": "int get(void) { return 5; }", "file": ""})
    value, path = machine.python(BUILD, JITOPS_CACHE_DIR=machine.folder / "file" / "cache").stdout.split()
    assert value == "5"
    assert not os.path.lexists(path)
