"""Made-up outputs in the shapes of nccl-tests, dcgmi diag and gpu-burn."""

import json

H100 = "NVIDIA H100 80GB HBM3"


def nccl(
    busbw=480.0,
    hosts=("n1",),
    gpus=4,
    model=H100,
    name=None,
    op="sum",
    root=-1,
    split=False,
    wrong=("0", "0"),
    old=False,
    timestamp=None,
    messages=(),
):
    """A log whose largest size is 1 GiB. `wrong` fills that row's two check columns."""
    ranks = len(hosts) * gpus
    lines = [f"# Collective test starting: {name}_perf"] if name else []
    lines += [
        f"# nThread 1 nGpus {gpus} minBytes 67108864 maxBytes 1073741824 step: 4(factor) iters: 20",
        "#",
        "# Using devices",
    ]
    for rank in range(ranks):
        group = "" if old else "Group  0 "
        lines.append(
            f"#  Rank {rank:2} {group}Pid   4711 on {hosts[rank // gpus]:>10} "
            f"device {rank % gpus:2} [0x{0x1A + rank % gpus:02x}] {model}"
        )
    half = f"     time   algbw   busbw {'error' if old else '#wrong'}"
    columns = "   redop" if old else "   redop    root"
    lines += [
        *messages,
        "#                        out-of-place                       in-place",
        f"#       size   count   type{columns}{half}{half}{'  timestamp' if timestamp else ''}",
        "#        (B)    (elements)   (us)  (GB/s)  (GB/s)   (us)  (GB/s)  (GB/s)",
    ]
    factor = (1 if split else 2) * (ranks - 1) / ranks if split or root < 0 else 1
    for size, share in (2**26, 0.7), (2**28, 0.9), (2**30, 1):
        row = f"{size:12}  {size // 4 // (ranks if split else 1):12}     float  {op:>6}"
        row += "" if old else f"  {root:6}"
        for place, check in enumerate(wrong):
            algbw = busbw * share * (1 - place / 100) / (factor or 1)
            check = check if share == 1 or check == "N/A" else "0"
            row += f"  {size / algbw / 1e3:7.1f}  {algbw:6.2f}  {algbw * factor:6.2f}  {check:>6}"
        lines.append(row + (f"  {timestamp}" if timestamp else ""))
    failed = not old and any(check not in ("0", "N/A") for check in wrong)
    lines.append(f"# Out of bounds values : {'1 FAILED' if failed else '0 OK'}")
    return "\n".join([*lines, f"# Avg bus bandwidth    : {busbw * 0.87:g}", "#", ""])


def burn(*columns, listed=None, mode="FLOATS", verdicts=None, date=None, first=0, messages=""):
    """A column has a rate for each report, or "died", or a rate and a count of errors."""
    listed = [H100] * len(columns) if listed is None else listed
    text = "".join(f"GPU {i}: {model} (UUID: GPU-burn{i})\n" for i, model in enumerate(listed))
    for step in range(len(columns[0])):
        rates, errors = [], []
        for column in columns:
            rate, count = column[step] if isinstance(column[step], tuple) else (column[step], 0)
            if rate == "died":
                rates.append("-1 (50000 Gflop/s) ")
                errors.append("-1  (DIED!)")
            else:
                rates.append(f"{200 * sum(map(bool, column[: step + 1]))} ({rate} Gflop/s) ")
                errors.append(f"{count}  (WARNING!)" if count else "0 ")
        text += f"\r{100 * (step + 1) / len(columns[0]):.1f}%  proc'd: {'- '.join(rates)}"
        text += f"  errors: {'- '.join(errors)}  temps: {'- '.join(['55 C '] * len(columns))}"
        text += f"\n\tSummary at:   {date or 'Mon Feb  2 10:00:00 UTC 2026'}\n\n"
    text += messages + "Killing processes with SIGTERM (soft kill)\n"
    # In a pipe, each child prints its copy of the parent's buffer when it ends.
    for i in range(len(columns)):
        text += "Using compare file: compare.ptx\nBurning for 60 seconds.\n"
        text += f"Initialized device {first + i} with 81000 MB of memory, using {mode}\n"
        text += "Results are 268435456 bytes each, thus performing 200 iterations\n"
    verdicts = ["OK"] * len(columns) if verdicts is None else verdicts
    if verdicts:
        text += f"done\n\nTested {len(columns)} GPUs:\n"
    return text + "".join(f"\tGPU {i}: {verdict}\n" for i, verdict in enumerate(verdicts))


PCIE = [
    "GPU to Host bandwidth:\t\t51.25 GB/s",
    "Host to GPU bandwidth:\t\t53.50 GB/s",
    "GPU to Host latency:\t\t1.500 us",
]
GIGAFLOPS = [
    "Running with precisions: FP64 0, FP32 1, FP16 1",
    "GPU 0 calculated at approximately 20000.00 gigaflops during this test",
]


def warning(error_id, severity, category, text="It went badly."):
    return {
        "error_id": error_id,
        "error_severity": severity,
        "error_category": category,
        "warning": text,
    }


def dcgm(version, *tests):
    """A test is its name and {GPU or None: (status, info lines, warnings)}."""
    categories = []
    for name, results in tests:
        entries, summary = [], []
        for gpu, (status, info, warnings) in results.items():
            entry = {"status": status} | ({"warnings": warnings} if warnings else {})
            if version == 3:
                entry |= {"info": ", ".join(f"GPU {gpu} {line}" for line in info)} if info else {}
                entries.append(entry if gpu is None else entry | {"gpu_id": str(gpu)})
                continue
            summary += warnings
            if gpu is not None:
                entries.append(entry | {"entity_group": "GPU", "entity_id": gpu, "info": info})
        test = {"name": name, "results": entries}
        if version == 4:
            test["test_summary"] = {"status": "Fail" if summary else "Pass", "warnings": summary}
        categories.append(
            {"category": "Deployment" if name == "software" else "Hardware", "tests": [test]}
        )
    gpus = sorted({gpu for _, results in tests for gpu in results} - {None})
    metadata = {"Driver Version Detected": "575.57.08", "version": f"{version}.3.0"}
    if version == 3:
        document = {
            "DCGM GPU Diagnostic": {"test_categories": categories},
            "GPU Device Serials": {str(gpu): f"1320{gpu}" for gpu in gpus},
            **metadata,
        }
    else:
        entities = [{"entity_id": gpu, "serial_num": f"1320{gpu}"} for gpu in gpus]
        document = {
            "DCGM Diagnostic": {"test_categories": categories},
            "entity_groups": [{"entity_group": "GPU", "entities": entities}],
            "metadata": metadata,
        }
    return json.dumps(document, indent=1)
