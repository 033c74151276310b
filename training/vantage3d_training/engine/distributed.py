"""The processes of one training: one, or as many as `torchrun` started. Each holds the whole model."""

import atexit
import os

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

_SEED_STRIDE = 1_000_003


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def device() -> torch.device:
    """This process's GPU where there is one."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))


def own_seed(seed: int) -> int:
    """The seed of this process's samples, which no other process draws. Alone, it is `seed`."""
    return seed + _SEED_STRIDE * rank()


def replicated(model: nn.Module) -> nn.Module:
    """Under `torchrun`, the model with the first process's weights and with its gradients averaged."""
    if "WORLD_SIZE" not in os.environ:
        return model
    if not distributed.is_initialized():
        if device().type == "cuda":
            torch.cuda.set_device(device())
        distributed.init_process_group("nccl" if device().type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)
    return DistributedDataParallel(model, find_unused_parameters=True)  # a recipe may switch parts off


def wait_for_all() -> None:
    if distributed.is_initialized():
        distributed.barrier()
