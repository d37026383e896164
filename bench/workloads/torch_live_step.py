"""The step of torch_step.py, with more tensors alive beside it.

Usage: torch_live_step.py TENSORS FOLDER, as bench/turns.py runs it.
"""

import sys
from pathlib import Path

import torch
from taking_turns import take_turns
from torch_step import make_step

if __name__ == "__main__":
    live = [torch.empty(250, device="cuda") for _ in range(int(sys.argv[1]))]
    take_turns(Path(sys.argv[2]), make_step(), warm_up_steps=2)
