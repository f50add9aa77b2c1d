import shutil
import subprocess
import sys

from dualtune.families import compiled, lanes, reference


def test_a_changed_step_in_another_file_renews_the_cached_kernels(tmp_path):
    family = tmp_path / "families" / "toy"
    family.mkdir(parents=True)
    for module in compiled, lanes, reference:
        shutil.copy(module.__file__, family.parent)
    (family / "outer.py").write_text(
        "from families.toy.inner import inner\nfrom families.compiled import kernel\n"
        "@kernel\ndef outer(): return inner()\nprint(outer())"
    )
    for answer in "1", "22":
        (family / "inner.py").write_text(
            f"from families.compiled import step\n@step\ndef inner(): return {answer}"
        )
        command = [sys.executable, "-c", "import families.toy.outer"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == answer
    assert len(list(family.rglob("*.nbi"))) == 2


def test_processes_that_start_together_compile_once_and_say_so(tmp_path):
    (tmp_path / "slow.py").write_text(
        "from dualtune.jit import cached_njit\n"
        "def answer(): return 42\nprint(cached_njit(answer, 'Compiling.')())"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, tmp_path / "slow.py"]
    processes = [subprocess.Popen(command, **pipes) for _ in range(2)]
    outputs = sorted(process.communicate() for process in processes)
    assert outputs == [("42\n", ""), ("42\n", "Compiling.\n")]
