"""One training step of a 784-2048-2048-10 MLP with in-place Adam, as torch-dialect MLIR.

    python export_train.py

writes train_{input,buffer,functional}.mlir, and PyTorch's losses to train_ref.npz. The state is 18
tensors (6 parameters and their two moments, 66.7 MiB) and the step count. It is mutated arguments,
the module's buffers, or arguments whose new values are returned.
"""

from pathlib import Path

import iree.turbine.aot as aot
import numpy as np
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import Linear, ReLU, functional

FORMS = ("input", "buffer", "functional")

torch.manual_seed(0)
NET = torch.nn.Sequential(Linear(784, 2048), ReLU(), Linear(2048, 2048), ReLU(), Linear(2048, 10))
X, Y = torch.randn(8, 784), functional.one_hot(torch.randint(10, (8,)), 10).float()


def loss_of(params, x, y):
    named = dict(zip(dict(NET.named_parameters()), params, strict=True))
    logits = torch.func.functional_call(NET, named, x)
    return -(functional.log_softmax(logits, -1) * y).sum(-1).mean()


def first_state():
    params = [p.detach().clone() for p in NET.parameters()]
    return [*params, *map(torch.zeros_like, params * 2), torch.zeros(1)]


backward = make_fx(lambda p, x, y: torch.func.grad_and_value(loss_of)(p, x, y))(
    first_state()[:6], X, Y
)


def step(x, y, state):
    grads, loss = backward(list(state[:6]), x, y)
    t = state[18].add_(1)
    for p, m, v, g in zip(state[:6], state[6:12], state[12:18], grads, strict=True):
        m.mul_(0.9).add_(g, alpha=0.1)
        v.mul_(0.999).add_(g * g, alpha=0.001)
        p.sub_(1e-4 * (m / (1 - 0.9**t)) / ((v / (1 - 0.999**t)).sqrt() + 1e-8))
    return loss


class Train(torch.nn.Module):
    def __init__(self, form):
        super().__init__()
        self.form = form
        for i, tensor in enumerate(first_state() if form == "buffer" else []):
            self.register_buffer(f"s{i}", tensor)

    def forward(self, x, y, *state):
        if self.form == "functional":
            state = [tensor.clone() for tensor in state]
            return step(x, y, state), *state
        return step(x, y, state or list(self.buffers()))


def reference_losses(steps=5):
    state = first_state()
    return [float(step(X, Y, state)) for _ in range(steps)]


def program(form):
    state = [] if form == "buffer" else first_state()
    return torch.export.export(Train(form), (X, Y, *state), strict=False)


def save_mlir(exported_program, path):
    """`lastuse.compile` takes the program itself; `iree-compile` needs this."""
    exported = aot.export(exported_program.run_decompositions({}))
    with Path(path).open("wb") as file:  # Turbine's own save_mlir() drops the locations.
        exported.mlir_module.print(file=file, binary=True, enable_debug_info=True)


if __name__ == "__main__":
    state = {f"s{i}": tensor for i, tensor in enumerate(first_state())}
    np.savez("train_ref.npz", x=X, y=Y, losses=reference_losses(), **state)
    for form in FORMS:
        save_mlir(program(form), f"train_{form}.mlir")
