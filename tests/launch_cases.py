"""Launches on sm_90 at the edge of each of igt kern's rules.

tests/cli holds igt to the rules named here, and tests/gpu makes each launch for real.
"""

from dataclasses import dataclass

from harness import KERNELS, program

MOST_SHARED = 227 << 10
TILED = "_ZN5image5tiledILi10000EEEvPf"  # 40,000 bytes of static shared memory
TRITON = "triton/4/square.cubin"  # for 64 threads, and 4,096 bytes of dynamic shared memory


@dataclass(frozen=True)
class Launch:
    rule: str | None  # of the error that it has
    symbol: str = "plain"
    block: str = "32"
    grid: str = "1"
    cluster: str | None = None
    dynamic: int = 0
    opt_in: bool = False
    file: str = "cuda13-zstd.fatbin"

    def __str__(self):
        shape = (self.block, self.grid, self.cluster, self.dynamic, self.opt_in)
        return "-".join(map(str, (self.rule, self.symbol, *shape, self.file)))

    @property
    def path(self):
        return program(self.file) if self.file.startswith("kern_cases") else KERNELS / self.file

    def words(self):
        words = [self.path, f"--kernel=^{self.symbol}$", "--device=sm_90", f"--block={self.block}"]
        words += [f"--grid={self.grid}", f"--dynamic-shared={self.dynamic}"]
        words += [f"--cluster={self.cluster}"] * bool(self.cluster)
        return words + ["--shared-opt-in"] * self.opt_in


LAUNCHES = [
    Launch(None, block="1024"),
    Launch("too-many-threads", block="1025"),
    Launch(None, block="4,4,64"),
    Launch("too-many-threads", block="1,1,65"),
    Launch("too-many-threads", block="33,32"),
    Launch("empty-launch", block="32,0"),
    Launch("empty-launch", grid="0"),
    Launch(None, grid="70000,2"),
    Launch(None, grid="1,65535"),
    Launch("grid-too-large", grid="1,65536"),
    Launch("grid-too-large", grid="1,1,65536"),
    Launch("grid-too-large", grid="2147483648"),
    Launch(None, "bounded", "16,8"),
    Launch("launch-bounds", "bounded", "129"),
    Launch(None, "hungry", "768"),
    Launch("too-many-registers", "hungry", "769"),
    Launch(None, "spilling", "1024"),
    Launch(None, "many_barriers", "1024"),
    Launch(None, "large_parameter"),
    Launch(None, "stack_array"),
    Launch("stack-too-large", "huge_stack", file="kern_cases.cubin"),
    Launch(None, dynamic=48 << 10),
    Launch("shared-needs-opt-in", dynamic=(48 << 10) + 1),
    Launch(None, dynamic=MOST_SHARED, opt_in=True),
    Launch("shared-over-limit", dynamic=MOST_SHARED + 1, opt_in=True),
    Launch(None, TILED, dynamic=(48 << 10) - 40_000),
    Launch("shared-needs-opt-in", TILED, dynamic=(48 << 10) - 39_999),
    Launch(None, TILED, dynamic=MOST_SHARED - 40_000, opt_in=True),
    Launch("shared-over-limit", TILED, dynamic=MOST_SHARED - 39_999, opt_in=True),
    Launch(None, "dynamic_only", "1024", dynamic=4096),
    Launch("no-dynamic-shared", "dynamic_only", "1024"),
    Launch(None, "static_and_dynamic", "1024", dynamic=4096),
    Launch("no-dynamic-shared", "static_and_dynamic", "1024"),
    Launch(None, "paired", grid="4"),
    Launch("cluster-shape", "paired", grid="3"),
    Launch("cluster-shape", "paired", grid="4", cluster="4"),
    Launch(None, "small_clusters", grid="8", cluster="4"),
    Launch("cluster-shape", "small_clusters", grid="8", cluster="8"),
    Launch(None, grid="32", cluster="8"),
    Launch(None, grid="32", cluster="16"),
    Launch("cluster-shape", grid="32", cluster="32"),
    Launch("cluster-shape", grid="4,3", cluster="2,2"),
    Launch(None, "square", "64", dynamic=4096, file=TRITON),
    Launch("required-block", "square", "32", dynamic=4096, file=TRITON),
    Launch("required-block", "square", "32,2", dynamic=4096, file=TRITON),
    Launch("no-dynamic-shared", "square", "64", file=TRITON),
    Launch(None, file="cuda12-lz4.fatbin"),
    Launch(None, file="cuda13.ptx"),
    Launch("no-code-for-device", file="cuda12-sm_75.cubin"),
]
