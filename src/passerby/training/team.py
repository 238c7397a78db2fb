"""The processes that `torchrun` starts, which learn as one. Without it, the team is one process."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from passerby.errors import PasserbyError


@dataclass(frozen=True)
class Team:
    """This process is number `rank` of `size`. Only number 0 speaks and saves."""

    device: torch.device
    rank: int = 0
    size: int = 1

    def average(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor with its mean over the team."""
        if self.size > 1:
            # One message: the network is small, and its tensors are many.
            joined = torch.cat([tensor.detach().flatten() for tensor in tensors])
            distributed.all_reduce(joined)
            for tensor, total in zip(tensors, joined.split([t.numel() for t in tensors]), strict=True):
                tensor.detach().copy_(total.view_as(tensor) / self.size)


@contextmanager
def join(device: str | None, threads: int | None = None) -> Iterator[Team]:
    """Join the other processes, if there are any. The default device is this process's own GPU, if any."""
    if device not in (None, "cpu", "cuda"):
        raise PasserbyError(f"the device is cpu or cuda, not {device}; CUDA_VISIBLE_DEVICES picks a GPU")
    if device == "cuda" and not torch.cuda.is_available():
        raise PasserbyError("torch finds no CUDA device; use --device cpu")
    if threads:
        torch.set_num_threads(threads)
    own = torch.device("cpu")
    if device != "cpu" and torch.cuda.is_available():
        own = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(own)
        torch.backends.cudnn.benchmark = True
    if not distributed.is_torchelastic_launched():
        yield Team(own)
        return
    torch.manual_seed(0)  # a new network must start the same in every process
    distributed.init_process_group("nccl" if own.type == "cuda" else "gloo")
    try:
        yield Team(own, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
