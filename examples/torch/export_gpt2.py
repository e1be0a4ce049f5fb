"""One decode step of distilgpt2, with transformers' StaticCache, as torch-dialect MLIR.

    python export_gpt2.py input|buffer|functional OUT_PREFIX [--external] [--ref]

input:      the 12 caches are arguments 2 to 13, mutated in place and not returned
buffer:     they are the module's buffers, which become mutable globals
functional: they are arguments 2 to 13, and the new caches are returned
"""

import argparse
from pathlib import Path

import iree.turbine.aot as aot
import numpy as np
import torch
from transformers import AutoModelForCausalLM, StaticCache

FORMS = ("input", "buffer", "functional")
LAYERS = 6
#: Of one cache: 3 MiB, so 36 MiB in all.
SHAPE = (1, 12, 1024, 64)
TOKENS = [464, 3139, 286, 4881, 318, 6342, 11, 290]


def language_model():
    name = "distilbert/distilgpt2"
    return AutoModelForCausalLM.from_pretrained(name, attn_implementation="eager").eval()


def empty_caches():
    return [torch.zeros(SHAPE) for _ in range(2 * LAYERS)]


def step(lm, token, pos, kv):
    cache = StaticCache(config=lm.config, max_cache_len=SHAPE[2])
    for i, layer in enumerate(cache.layers):
        layer.keys, layer.values, layer.is_initialized = kv[2 * i], kv[2 * i + 1], True
        layer.cumulative_length, layer.device = pos[0].clone(), token.device
    mask = torch.where(torch.arange(SHAPE[2]) <= pos, 0.0, -1e30)[None, None, None]
    return lm(
        input_ids=token,
        position_ids=pos[None],
        attention_mask=mask,
        past_key_values=cache,
        use_cache=True,
    ).logits


class Decode(torch.nn.Module):
    def __init__(self, lm, form):
        super().__init__()
        self.lm, self.form = lm, form
        for i, cache in enumerate(empty_caches() if form == "buffer" else []):
            self.register_buffer(f"kv{i}", cache)

    def forward(self, token, pos, *kv):
        if self.form == "buffer":
            return step(self.lm, token, pos, [getattr(self, f"kv{i}") for i in range(2 * LAYERS)])
        if self.form == "input":
            return step(self.lm, token, pos, kv)
        kv = [cache.clone() for cache in kv]
        return step(self.lm, token, pos, kv), *kv


@torch.no_grad()
def reference_logits(lm):
    """PyTorch's logits after each of `TOKENS`, from one pass without a cache."""
    return lm(torch.tensor([TOKENS])).logits[0, :, None, None].numpy()


def externalize(decode, path):
    """Send the weights to an archive. Turbine externalises buffers too, so it holds them."""
    aot.externalize_module_parameters(decode)
    archive = aot.ParameterArchiveBuilder()
    for name, tensor in [*decode.named_parameters(remove_duplicate=False), *decode.named_buffers()]:
        archive.add_tensor(name, tensor.detach())
    archive.save(str(path))


@torch.no_grad()
def program(decode):
    caches = [] if decode.form == "buffer" else empty_caches()
    arguments = (torch.tensor([[TOKENS[0]]]), torch.tensor([0]), *caches)
    return torch.export.export(decode, arguments, strict=False)


@torch.no_grad()
def save_mlir(exported_program, path):
    """`lastuse.compile` takes the program itself; `iree-compile` needs this."""
    decompositions = torch._decomp.get_decompositions([torch.ops.aten.index_copy])
    exported = aot.export(exported_program.run_decompositions(decompositions))
    with Path(path).open("wb") as file:  # Turbine's own save_mlir() drops the locations.
        exported.mlir_module.print(file=file, binary=True, enable_debug_info=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("form", choices=FORMS)
    parser.add_argument("prefix", metavar="OUT_PREFIX")
    parser.add_argument("--external", action="store_true", help="weights go to OUT_PREFIX.irpa")
    parser.add_argument("--ref", action="store_true", help="PyTorch's logits go to gpt2_ref.npz")
    options = parser.parse_args()
    decode = Decode(language_model(), options.form)
    if options.ref:
        np.savez("gpt2_ref.npz", tokens=TOKENS, logits=reference_logits(decode.lm))
    if options.external:
        externalize(decode, f"{options.prefix}.irpa")
    save_mlir(program(decode), f"{options.prefix}.mlir")


if __name__ == "__main__":
    main()
