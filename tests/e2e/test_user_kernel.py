"""What `run --kernel` does before it needs a GPU. The rest is in tests/gpu."""

import shutil
from pathlib import Path

import pytest
from user_kernels import kernel, tutorial, write

NVCC = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc")
TOOLKIT = NVCC.resolve().parents[1]
needs_toolkit = pytest.mark.skipif(
    not NVCC.exists() or not list(TOOLKIT.glob("lib64/libnvrtc.so*")), reason="no nvcc or NVRTC"
)


@pytest.fixture
def attempt(command):
    """Returns the messages for a file, which at best compiles, since the device is a CPU."""

    def run(file, *flags, status=2, **options):
        return command(
            "run", "--device=cpu", "--kernel", file, *flags, status=status, **options
        ).stderr

    return run


@needs_toolkit
def test_device_code_goes_to_nvrtc_and_a_whole_program_to_nvcc(attempt, tmp_path):
    said = attempt(write(tmp_path, kernel()))
    assert "Compiled vectorAdd with NVRTC." in said and "needs an NVIDIA GPU" in said

    # Neither the name nor the folder may reach a shell, and the file's own header is found.
    folder = tmp_path / "my $(touch ran) lessons"
    folder.mkdir()
    write(
        folder,
        "template <class T> " + kernel(signature="const T* a, const T* b, T* c, int n"),
        "add.h",
    )
    file = write(folder, "\ufeff" + tutorial('#include "add.h"'), '`touch ran` "1".txt')
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    said = attempt(file, cwd=tmp_path, env={"TMPDIR": str(temporary)})
    assert "Compiled vectorAdd<float> with nvcc." in said
    assert not (tmp_path / "ran").exists() and not list(temporary.iterdir())
    assert not (tmp_path / "data").exists()


@needs_toolkit
def test_a_compile_error_shows_the_compilers_lines(attempt, tmp_path):
    file = write(tmp_path, kernel("c[0] = a[0] + bee[0];"))
    said = attempt(file)
    assert 'my_add.cu(2): error: identifier "bee" is undefined' in said
    assert "does not compile" in said

    only_nvrtc = tmp_path / "toolkit"
    only_nvrtc.mkdir()
    (only_nvrtc / "lib64").symlink_to(TOOLKIT / "lib64")
    env = {"PATH": "", "CUDA_HOME": str(only_nvrtc)}
    assert 'my_add.cu(2): error: identifier "bee"' in attempt(file, env=env)
    assert "Compiled vectorAdd" in attempt(write(tmp_path, tutorial()), env=env)


@needs_toolkit
def test_host_code_that_does_not_compile_is_left_out(attempt, tmp_path):
    before = """#include <helper_cuda.h>
#define CHECK(call) { \\
  if (call) puts("}"); }
const int kStep = (1 << 0);  // A host's {
cudaError_t launch(float* a);
__device__ float add(float x, float y) { return x + y; }
static void report(FILE* file) { fputs("{", file); /* } */ gone('}'); }
"""
    said = attempt(write(tmp_path, tutorial(before + kernel("c[0] = add(a[0], b[kStep]);"))))
    assert "Compiled vectorAdd with NVRTC, without the file's includes" in said


@needs_toolkit
def test_the_kernel_is_chosen_by_its_parameters_or_its_name(attempt, tmp_path):
    fill = kernel("c[0] = x;", "fill", "float* c, float x")
    assert "Compiled vectorAdd" in attempt(write(tmp_path, fill + kernel()))
    assert "but found fill(float*, float)" in attempt(write(tmp_path, fill))

    file = write(tmp_path, kernel() + 'extern "C" ' + kernel(name="second"))
    said = attempt(file)
    assert "--kernel-name must choose one of 2" in said and "second(" in said
    assert "Compiled second" in attempt(file, "--kernel-name", "second")
    assert '"third" is not in the file' in attempt(file, "--kernel-name", "third")


def test_a_kernel_never_goes_through_a_service(attempt, command, service, tmp_path):
    file = write(tmp_path, kernel())
    assert "never through a service" in attempt(file, "--server", service.url)
    config = write(tmp_path, f'[run]\nkernel = "{file}"\n', "config.toml")
    assert "only for the command line" in command("run", "--config", config, status=2).stderr
    for job in [{"kernel": kernel()}, {"benchmark": "user_add"}, {"variant": "yours"}]:
        service.expect(422, "POST", "jobs", {"device": "cpu", **job})
    assert service.get("jobs")["items"] == []


def test_bad_usage_names_its_cause(attempt, command, tmp_path):
    file = write(tmp_path, kernel())
    assert "No such file" in attempt(tmp_path / "absent.cu")
    assert "Is a directory" in attempt(tmp_path)
    assert "up to 1.0 MB" in attempt(write(tmp_path, " " * 2_000_000, "large.cu"))
    assert "Leave out --suite" in attempt(file, "--suite", "sweep")
    assert "--elements-per-thread" in attempt(file, "--elements-per-thread", "0")
    assert "needs --kernel" in command("run", "--kernel-name", "add", status=2).stderr
