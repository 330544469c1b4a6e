"""Rules on the engine's source that no run on a machine without a GPU could check."""

import hashlib
import re
from pathlib import Path

import pytest

ENGINE = Path(__file__).parents[2] / "engine"

# A folder may include only those before it.
FOLDERS = "arrays units process telemetry user_kernel measuring backends families".split()
FOLDERS += "catalog suites runner jobs".split()

# The code that the health suite's figures rest on: its kernels, and how they are launched and
# timed. Its sizes, batching and sampling are pinned in tests/engine/suites_test.cpp and
# units_test.cpp.
FROZEN = {
    "arrays/arithmetic.h": "f24242c2fa3f1381",
    "arrays/kernel.h": "6204f1de69e6ce18",
    "arrays/layout.h": "d1c2b93a8f44424f",
    "arrays/operands.h": "a44cbfc248bae6a5",
    "arrays/pattern.h": "c5a93e7cc2ce11f0",
    "backends/cpu/arrays.cpp": "4a9125ee3717990e",
    "backends/cpu/backend.cpp": "aee5b8feb1f3c0cf",
    "backends/cpu/elements.h": "4ed04eccb32a094b",
    "backends/cpu/thread_pool.cpp": "d5b087061eda4e65",
    "backends/cpu/thread_pool.h": "8b9eae44e79b7616",
    "backends/cpu/tuned.cpp": "3cbc85b52dd3e2a4",
    "backends/cuda/event_timer.h": "711aa98fd09bb501",
    "backends/cuda/graph.cpp": "5eb94a3f7b26c82f",
    "backends/cuda/handles.h": "981f2e37f2340576",
    "backends/cuda/kernel_workload.cpp": "9631d0650d8cb095",
    "backends/cuda/kernels/float4.cu": "1dc0882f946ba605",
    "backends/cuda/kernels/index.cuh": "c78afddeef9dc606",
    "backends/cuda/kernels/stream.cuh": "d00b0b2b8aa18f3f",
    "backends/cuda/kernels/units/add.cuh": "a711b139bfbfff6c",
    "backends/cuda/kernels/units/block.cuh": "e7e505b42efedc4c",
    "backends/cuda/kernels/units/enqueue.cuh": "9b291dcdc8b5134b",
    "backends/cuda/kernels/units/fma.cuh": "3e534489294060f8",
    "backends/cuda/kernels/units/mma_sync.cuh": "32a4993ada760a29",
    "backends/cuda/kernels/units/wgmma.cuh": "21039744f362f69e",
    "backends/cuda/loaded_unit.cpp": "51a09298c1cd7303",
    "families/cuda/copy_workload.cpp": "987a6dc946c7ff09",
    "families/cuda/transfer_workload.cpp": "5e4ecc747db70ac8",
    "units/add_program.cpp": "1af9aa9f2bee820b",
    "units/float_format.h": "4b4c939ef310a44c",
    "units/fma_program.cpp": "93a093f787e96b5a",
    "units/launch.h": "c7e1c038b7650a2c",
    "units/mma_program.cpp": "64d73b83970e8e2d",
    "units/program.h": "833fdb439d80671b",
}
# Frozen files include these too, but they only declare functions, set up, or handle errors.
UNTIMED = {
    "backends/cpu/arrays.h",
    "backends/cpu/backend.h",
    "backends/cpu/host.h",
    "backends/cpu/kernels.h",
    "backends/cuda/array_pass.h",
    "backends/cuda/error.h",
    "backends/cuda/graph.h",
    "backends/cuda/kernels/kernels.h",
    "backends/cuda/workloads.h",
    "families/cuda/transfer_workload.h",
    "measuring/failure.h",
    "measuring/statistics.h",
}
ADVICE = """
The health suite's figures rest on this code, and every fleet's baselines rest on them. Leave the
suite the old code, and put the change in a new kernel or workload. If the change cannot move a
figure, such as a rename, compare `vecbench run --suite health` on a GPU before and after, and
then update the digest."""

TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/|\w+|\S""", re.S)
INCLUDE = re.compile(r'^#include "engine/(.*)"', re.M)


def digest(source):
    """Returns a hash of the C++ source's tokens, without its comments, spacing and includes."""
    tokens = TOKEN.findall(re.sub(r"^#include .*", "", source, flags=re.M))
    code = " ".join(token for token in tokens if not token.startswith(("//", "/*")))
    return hashlib.sha256(code.encode()).hexdigest()[:16]


def test_the_code_under_the_health_suite_is_frozen():
    assert {name: digest((ENGINE / name).read_text()) for name in FROZEN} == FROZEN, ADVICE


def test_frozen_code_includes_only_what_is_frozen_or_untimed():
    included = {each for name in FROZEN for each in INCLUDE.findall((ENGINE / name).read_text())}
    assert included - set(FROZEN) == UNTIMED, ADVICE


@pytest.mark.parametrize(
    "name, old, new",
    [
        ("backends/cuda/kernels/float4.cu", "uint4", "uint2"),
        ("backends/cuda/kernels/stream.cuh", "return *from;", "return __ldcs(from);"),
        ("backends/cuda/kernels/stream.cuh", "int Depth = 1", "int Depth = 2"),
        ("backends/cuda/kernel_workload.cpp", "batch_.launch();", "// batch_.launch();"),
        ("backends/cpu/tuned.cpp", "_mm512_stream_si512", "_mm512_store_si512"),
    ],
)
def test_a_change_of_code_is_noticed_and_a_comment_is_not(name, old, new):
    source = (ENGINE / name).read_text()
    assert digest(source.replace(old, new, 1)) != FROZEN[name]
    assert digest(source.replace(old, f"/* Why. */ {old}  // It's so.\n", 1)) == FROZEN[name]


def test_the_folders_include_each_other_one_way():
    assert {path.name for path in ENGINE.iterdir()} == {*FOLDERS, "CMakeLists.txt"}
    for rank, folder in enumerate(FOLDERS):
        for path in (ENGINE / folder).rglob("*.*"):
            used = {name.split("/")[0] for name in INCLUDE.findall(path.read_text())}
            assert used <= set(FOLDERS[: rank + 1]), path
