"""PyTorch programs that print their pid and run on. Usage: torch_running.py CASE."""

import ctypes
import hashlib
import json
import os
import sys
import threading
import time

import torch


class SlowImages(torch.utils.data.Dataset):
    def __len__(self):
        return 1 << 20

    def __getitem__(self, index):
        time.sleep(0.002)  # reads
        return torch.randn(256), torch.randn(256)


def make_training():
    layers = [torch.nn.Linear(256, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 256)]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    def step(inputs, targets):
        loss = torch.nn.functional.mse_loss(model(inputs.cuda()), targets.cuda())  # forward
        loss.backward()  # backward
        optimizer.step()
        optimizer.zero_grad()

    return step


def starved(workers):
    step = make_training()
    loader = torch.utils.data.DataLoader(SlowImages(), batch_size=16, num_workers=int(workers))
    for number, batch in enumerate(loader):  # loads
        step(*batch)
        if number == 3:
            print(os.getpid(), flush=True)


def steps(profiled=""):
    """With an argument, it prints the launches of each operator as torch.profiler counts them."""
    step = make_training()
    batch = torch.randn(2, 16, 256)
    if not profiled:
        for _ in range(5):
            step(*batch)
        torch.cuda.synchronize()
        return
    with torch.profiler.profile() as profile:
        for _ in range(5):
            step(*batch)
        torch.cuda.synchronize()
    launches = {}
    for event in profile.events():
        if event.kernels and event.name.startswith("aten::"):
            launches[event.name] = launches.get(event.name, 0) + len(event.kernels)
    print(json.dumps(launches))


def serve():
    """Launches that many kernels for each line of its input, half of them from a graph."""
    data = torch.zeros(64, device="cuda")
    data.add_(1)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        data.add_(1)
    print(os.getpid(), flush=True)
    for line in sys.stdin:
        for _ in range(int(line) // 2):
            data.add_(1)
            graph.replay()
        torch.cuda.synchronize()
        print("done", flush=True)
    print(int(data[0].item()))


def spoil_captures():
    """For each line of its input, it begins a capture and makes a call that a capture forbids."""
    driver = ctypes.CDLL("libcuda.so.1")
    stream = ctypes.c_void_p(torch.cuda.Stream().cuda_stream)
    torch.zeros(1, device="cuda")
    print(os.getpid(), flush=True)
    for _ in sys.stdin:
        assert driver.cuStreamBeginCapture_v2(stream, 0) == 0
        assert driver.cuStreamSynchronize(stream) != 0
        assert driver.cuStreamEndCapture(stream, ctypes.byref(ctypes.c_void_p())) != 0
        print("done", flush=True)


def busy(with_graph=""):
    """Four threads work until the input ends. Each round must give what the first did."""
    ending, wrong = threading.Event(), []

    def work(graphed):
        with torch.cuda.stream(torch.cuda.Stream()):
            first = None
            while not ending.is_set():
                graphed and graph.replay()
                result = (output if graphed else torch.relu(matrix @ matrix).sum(0)).cpu()
                digest = hashlib.sha256(bytes(result.view(torch.uint8).tolist())).digest()
                first = first or digest
                if digest != first:
                    wrong.append(digest)

    matrix = torch.randn(256, 256, device="cuda")
    torch.relu(matrix @ matrix)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = torch.relu(matrix @ matrix).sum(0)
    torch.cuda.synchronize()
    threads = [
        threading.Thread(target=work, args=(with_graph and number == 0,)) for number in range(4)
    ]
    for thread in threads:
        thread.start()
    print(os.getpid(), flush=True)
    sys.stdin.read()
    alive = all(thread.is_alive() for thread in threads)
    ending.set()
    for thread in threads:
        thread.join()
    print("ok" if alive and not wrong else "wrong")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
