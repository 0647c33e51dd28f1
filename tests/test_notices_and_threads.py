"""Notices, files and locks hold up beside other threads, forks and signals."""

import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import corrgan as cg
from corrgan.caching import cached_property
from corrgan.errors import about, held_notices, notify, notify_about, without_warnings_from

unix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs forks and SIGHUP")


def run(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, timeout=60, capture_output=True).returncode


def test_a_notice_names_a_few_and_holds_them_all():
    with pytest.warns(cg.Notice) as caught, about("a.csv", notices=True):
        notify_about("gone", range(500))
    assert str(caught[0].message) == "a.csv: gone: 0, 1, 2, 3, 4, 5, 6, 7 and 492 more"
    assert caught[0].message.names == list(map(str, range(500)))
    assert caught[0].filename == __file__


def test_threads_keep_their_notices_apart():
    inside = threading.Barrier(3)

    def read(name):
        with held_notices() if name == "quiet" else about(name, notices=True):
            inside.wait(10)
            notify(f"of {name}")
            inside.wait(10)

    with warnings.catch_warnings(record=True, action="default") as caught:
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(read, ["a", "quiet", "b"]))
        for _ in range(2):
            notify("later")
    assert sorted(str(each.message) for each in caught) == ["a: of a", "b: of b", "later", "later"]


def test_a_library_s_warnings_are_muted_only_inside():
    first, second = (without_warnings_from(__name__) for _ in range(2))
    with pytest.warns(UserWarning) as caught:
        first.__enter__(), second.__enter__()
        warnings.warn("inside", stacklevel=1)
        first.__exit__(None, None, None), second.__exit__(None, None, None)  # as threads may leave
        warnings.warn("after", stacklevel=1)
    assert [str(each.message) for each in caught] == ["after"]


def test_cached_values_are_computed_side_by_side():
    inside = threading.Barrier(2)

    class Slow:
        place = cached_property(lambda _: inside.wait(10))

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda each: each.place, both := [Slow(), Slow()])) == [0, 1]
    assert sorted(each.place for each in both) == [0, 1]


@unix
def test_a_child_does_not_wait_for_a_thread_of_its_parent():
    script = """
import os, signal, sys, threading
from corrgan.matrix.threads import one_blas_thread

one_blas_thread.__self__._lock.acquire()  # as another thread may, at the moment of the fork
if not (child := os.fork()):
    signal.alarm(20)
    with one_blas_thread():
        os._exit(0)
sys.exit(bool(os.waitpid(child, 0)[1]))
"""
    assert run(script) == 0


@unix
@pytest.mark.parametrize(("handler", "code", "files"), [("SIG_DFL", 129, 0), ("SIG_IGN", 0, 1)])
def test_a_hangup_leaves_no_partial_file_and_nohup_still_holds(handler, code, files, tmp_path):
    script = f"""
import os, pathlib, signal, sys
from corrgan.cli.main import main

replace = pathlib.Path.replace
pathlib.Path.replace = lambda *paths: (os.kill(os.getpid(), signal.SIGHUP), replace(*paths))
signal.signal(signal.SIGHUP, signal.{handler})
sys.exit(main(["sample", "lkj", "--dim", "3", "--out", sys.argv[1]]))
"""
    assert (run(script, tmp_path / "c.csv"), len(list(tmp_path.iterdir()))) == (code, files)
