"""Runs in a program that is importing CuPy, so that igt mem learns of the blocks of its pools.

CuPy's MemoryPool is replaced, before any is made, by one that adds a red zone to each block.
"""

import ctypes
import importlib
import importlib.machinery
import sys
from collections.abc import Callable
from typing import Any

MODULE = "cupy.cuda.memory"
Word = ctypes.c_uint64


def install(red_zone: int, add_at: int, remove_at: int, give_up_at: int) -> None:
    """The last three are the addresses of igt's functions."""
    add = ctypes.PYFUNCTYPE(None, Word, Word, Word, Word)(add_at)
    remove = ctypes.PYFUNCTYPE(None, Word)(remove_at)
    give_up = ctypes.PYFUNCTYPE(None)(give_up_at)
    owners: dict[int, int] = {}

    class Block:
        """Lives as long as CuPy's object for the block, whose address may be reused just before."""

        def __init__(self, address: int, owned: object = None) -> None:
            self.address, self.owned = address, owned
            owners[address] = id(self)

        def __del__(self, identity: Callable[[object], int] = id) -> None:
            if owners.get(self.address) == identity(self):
                del owners[self.address]
                remove(self.address)

    def replace_pool(memory: Any) -> None:
        streams: Any = importlib.import_module("cupy.cuda.stream")
        current_stream, pool = streams.get_current_stream, memory.MemoryPool

        def malloc(self: Any, size: int) -> Any:
            if size <= 0:
                return pool.malloc(self, size)
            pointer = pool.malloc(self, size + red_zone)
            add(pointer.ptr, size, pointer.mem.size, current_stream().ptr)
            if hasattr(pointer.mem, "__dict__"):
                pointer.mem.igt_block = Block(pointer.ptr)
                return pointer
            block = Block(pointer.ptr, pointer)
            whole = memory.UnownedMemory(pointer.ptr, size, block, pointer.device_id)
            return memory.MemoryPointer(whole, 0)

        # CuPy's compiled modules look the class up by name, and insist on its size and its table.
        kept = ("__module__", "__doc__", "__pyx_vtable__")
        members = {"malloc": malloc, "__slots__": (), **{n: getattr(pool, n) for n in kept}}
        memory.MemoryPool = type(pool.__name__, (pool,), members)

    class Loader(importlib.machinery.ExtensionFileLoader):
        def exec_module(self, module: Any) -> None:
            super().exec_module(module)
            try:
                replace_pool(module)
            except (AttributeError, ImportError, TypeError):
                give_up()

    class Finder:
        def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
            if name != MODULE:
                return None
            spec = importlib.machinery.PathFinder.find_spec(name, path, target)
            if spec is None or not isinstance(spec.loader, importlib.machinery.ExtensionFileLoader):
                give_up()
                return None
            spec.loader = Loader(name, str(spec.origin))
            return spec

    if MODULE in sys.modules:
        give_up()
    else:
        sys.meta_path.insert(0, Finder())
