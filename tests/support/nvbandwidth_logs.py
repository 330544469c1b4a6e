"""Writes nvbandwidth's text output."""

READ = "device_to_device_memcpy_read_ce"


def banner(gpus, host="node5", version="v0.8"):
    devices = [f"Device {i}: NVIDIA H200 (00000000:{0x21 + i:02x}:00)" for i in range(gpus)]
    lines = [f"nvbandwidth Version: {version}", "Driver Version: 575.57.08", "", host, *devices]
    return "\n".join(lines) + "\n\n"


def matrix(rows, test=READ, title="memcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)"):
    """A cell that is None is printed as N/A."""
    lines = [f"Running {test}.", title, "  " + "".join(f"{i:10}" for i in range(len(rows[0])))]
    for i, row in enumerate(rows):
        cells = ("N/A" if cell is None else f"{cell:.2f}" for cell in row)
        lines.append(f"{i:2}" + "".join(f"{cell:>10}" for cell in cells))
    return "\n".join(lines) + f"\n\nSUM {test} 1.00\n\n"


def links(gpus, speed):
    """Returns the rows of a matrix whose cells are speed(row, column)."""
    return [[None if i == j else speed(i, j) for j in range(gpus)] for i in range(gpus)]
