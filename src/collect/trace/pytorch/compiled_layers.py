"""Runs in a program that calls torch.compile, to tell which module each compiled line belongs to.

Inductor writes Python, with a comment before each kernel that names the nodes it came from. Dynamo
knows the module of each node. Both are only read, so the program compiles the same code.
"""

import collections
import contextlib
import ctypes
import functools
import gc
import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

Path = tuple[str, ...]  # a model's class and attributes; "" for whichever module is being called
WRAPPERS = {"OptimizedModule": "_orig_mod", "DistributedDataParallel": "module"}
NODES = re.compile(r"\s*#.* Source Nodes: \[(.*?)\]")
LAUNCH = re.compile(r"\s+(?:\w+ = )?(extern_kernels\.|torch\.ops\.|\w+\.run\(|cpp_fused)")


class Launch(NamedTuple):
    line: int
    nodes: list[str]
    names: list[str]
    is_library: bool


def common(paths: Iterable[Path]) -> Path:
    return tuple(os.path.commonprefix(list(paths)))


def paths_in(module: Any, model: str) -> dict[str, Path]:
    while type(module).__name__ in WRAPPERS:
        module = getattr(module, WRAPPERS[type(module).__name__])
    return {
        str(id(each)): (model and type(module).__name__, *re.findall(r"(?!_orig_mod)\b[^.]+", name))
        for name, each in module.named_modules()
    }


def modules_of_nodes(graph: Any) -> dict[str, Path]:
    """In the graph's order. Layers that are compiled one by one share their code."""
    stacks = {
        node.name: [key.split("@")[0] for key in node.meta.get("nn_module_stack", ())]
        for node in graph.nodes
        if node.op != "placeholder"
    }
    frame: Any = sys._getframe()
    while frame and (frame.f_code.co_name != "_wrapped_call_impl" or "self" not in frame.f_locals):
        frame = frame.f_back
    paths = paths_in(frame.f_locals["self"], "") if frame else {}
    outermost = {int(keys[0]) for keys in stacks.values() if keys and not frame}
    for each in gc.get_objects() if outermost else ():
        if issubclass(type(each), sys.modules["torch.nn"].Module):
            tree = paths_in(each, "class")
            if not outermost.isdisjoint(map(int, tree)):
                paths |= {k: v for k, v in tree.items() if len(v) > len(paths.get(k, ()))}
    return {
        name: next((paths[key] for key in reversed(keys) if key in paths), ())
        for name, keys in stacks.items()
    }


def launches_in(source: str) -> Iterator[Launch]:
    nodes: list[str] = []
    for number, line in enumerate(source.split("\n"), 1):
        if comment := NODES.match(line):
            nodes = comment[1].split(", ")
        elif call := LAUNCH.match(line):
            yield Launch(number, nodes, re.findall(r"\w+", line), call[1].endswith("."))
            nodes = []


def forward_lines(launches: list[Launch], modules: dict[str, Path]) -> dict[int, Path]:
    """A kernel belongs to its last node. Its comment also names the library call that it feeds."""
    order = {name: place for place, name in enumerate(modules)}
    nodes = {
        each.line: sorted(order.keys() & each.nodes, key=order.__getitem__) for each in launches
    }
    taken = {node for each in launches if each.is_library for node in nodes[each.line][-1:]}
    lines = {}
    for each in launches:
        own = [node for node in nodes[each.line] if each.is_library or node not in taken]
        lines[each.line] = modules[(own or nodes[each.line])[-1]] if nodes[each.line] else ()
    return lines


def saved_by(source: str, launches: list[Launch], lines: dict[int, Path]) -> list[tuple[str, Path]]:
    """The tensors that a forward pass returns, each with the module that reads it."""
    users = collections.defaultdict(list)
    for each in launches:
        for name in set(each.names):
            users[name].append(lines[each.line])
    for alias, name in re.findall(r"(buf\d+) = (buf\d+)\[\d+\]", source):
        users[alias][:0] = users[name][:1]
    tensors = set(re.findall(r"assert_size_stride\((\w+)", source))
    returned = re.findall(r"\n +return \((.*)", source)[-1]
    return [
        (name, common(users[name][name.startswith("buf") :] or users[name]))
        for name in re.findall(r"(?:buf|primals_)\d+", returned)
        if name.startswith("buf") or name in tensors
    ]


def backward_lines(
    source: str, launches: list[Launch], saved: list[tuple[str, Path]]
) -> dict[int, Path]:
    """Its nodes are new, so a kernel belongs where the saved tensors that it reads were used."""
    tensors = set(re.findall(r"assert_size_stride\((?!tangents)(\w+)", source))
    arguments = re.findall(r"def call\(.*\n(.*) = args", source)[-1]
    names = [name for name in re.findall(r"\w+", arguments) if name in tensors]
    modules = {}
    for name, (original, module) in zip(names, saved[-len(names) :], strict=True):
        if name.startswith("primals") and original.startswith("primals") and name != original:
            return {}
        modules[name] = module
    lines: dict[int, Path] = {}
    module = ()
    for each in launches:
        read = [modules[name] for name in each.names if name in modules]
        module = lines[each.line] = max(read, key=lambda m: (read.count(m), len(m)), default=module)
    return lines


def install(add_line_at: int) -> None:
    """It takes the address of igt's function."""
    text = ctypes.c_char_p
    add_line = ctypes.PYFUNCTYPE(None, text, ctypes.c_uint32, text, text)(add_line_at)
    compiler = sys.modules["torch._dynamo.output_graph"].OutputGraph
    cache = sys.modules["torch._inductor.codecache"].PyCodeCache
    compile_graph, load = compiler.call_user_compiler, cache.load_by_key_path.__func__
    modules: dict[str, Path] = {}
    saved: dict[str, list[tuple[str, Path]]] = {}
    known: dict[tuple[str, int], Path] = {}

    def learn(file: str) -> None:
        with open(file, encoding="utf-8") as opened:
            graph = re.match(r"# AOT ID: \['(\d+)_(\w+)", opened.readline())
            source = "\n" + opened.read() if graph else ""
        if not graph:
            return
        launches = list(launches_in(source))
        if graph[2] == "backward":
            lines = backward_lines(source, launches, saved[graph[1]])
        else:
            lines = forward_lines(launches, modules)
            saved[graph[1]] = saved_by(source, launches, lines)
        for line, module in lines.items():
            # Two graphs may compile to one file.
            both = known[file, line] = common([module, known.get((file, line), module)])
            add_line(
                os.fsencode(file), line, "".join(both[:1]).encode(), ".".join(both[1:]).encode()
            )

    @functools.wraps(compile_graph)
    def compile_and_learn(self: Any, module: Any, *more: Any, **options: Any) -> Any:
        modules.clear()
        with contextlib.suppress(Exception):
            modules.update(modules_of_nodes(module.graph))
        return compile_graph(self, module, *more, **options)

    @functools.wraps(load)
    def load_and_learn(*arguments: Any, **options: Any) -> Any:
        loaded = load(*arguments, **options)
        with contextlib.suppress(Exception):
            learn(loaded.__file__)
        return loaded

    compiler.call_user_compiler = compile_and_learn
    cache.load_by_key_path = classmethod(load_and_learn)
