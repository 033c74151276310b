"""The processes of one training: one, or as many as `torchrun` started. Each holds the whole model."""

import atexit
import os

import torch
from torch import distributed, nn

_SEED_STRIDE = 1_000_003


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def device() -> torch.device:
    """This process's GPU where there is one."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))


def own_seed(seed: int) -> int:
    """The seed of this process's samples, which no other process draws. Alone, it is `seed`."""
    return seed + _SEED_STRIDE * rank()


def join(model: nn.Module) -> None:
    """Meet the other processes, if there are any, and take the first one's weights."""
    if "WORLD_SIZE" not in os.environ:
        return
    if not distributed.is_initialized():
        if device().type == "cuda":
            torch.cuda.set_device(device())
        distributed.init_process_group("nccl" if device().type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)
    for tensor in model.state_dict().values():
        distributed.broadcast(tensor, 0)


def average_gradients(model: nn.Module) -> None:
    """In one exchange. A weight that only some processes' batches reached counts as zero in the others."""
    if not distributed.is_initialized():
        return
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    flat = torch.cat([(torch.zeros_like(each) if each.grad is None else each.grad).flatten() for each in weights])
    distributed.all_reduce(flat.div_(distributed.get_world_size()))
    for weight, gradient in zip(weights, torch.split(flat, [each.numel() for each in weights]), strict=True):
        weight.grad = gradient.view_as(weight)


def wait_for_all() -> None:
    if distributed.is_initialized():
        distributed.barrier()
