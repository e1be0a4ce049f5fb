"""The executables that random stream programs dispatch. All take an i32 as their last operand."""

from typing import NamedTuple


class Kernel(NamedTuple):
    #: How many words of each binding it sees.
    words: int
    #: The access mode of each binding. A writeonly one is a new result, a readwrite one is tied.
    modes: tuple
    #: In order: `(target, x, y)` stores `3 * x + y + k` to `target`; each is a binding's index.
    steps: tuple


KERNELS = {
    "mix": Kernel(4, ("readonly", "readonly", "writeonly"), ((2, 0, 1),)),
    "bump": Kernel(4, ("readwrite",), ((0, 0, 0),)),
    "add_to": Kernel(4, ("readwrite", "readonly"), ((0, 1, 0),)),
    "add_to_half": Kernel(2, ("readwrite", "readonly"), ((0, 1, 0),)),
    "add_from_half": Kernel(2, ("readonly", "readwrite"), ((1, 0, 1),)),
    # These two read after they have written, so they go wrong if two bindings share storage.
    "add_then_read": Kernel(4, ("readwrite", "readonly", "writeonly"), ((0, 1, 0), (2, 1, 1))),
    "bump_both": Kernel(4, ("readwrite", "readwrite"), ((0, 0, 0), (1, 1, 1))),
}


def executable(name):
    words, modes, steps = KERNELS[name]
    tensor = f"tensor<{words}xi32>"
    types = [f"!iree_tensor_ext.dispatch.tensor<{mode}:{tensor}>" for mode in modes]
    whole = f"offsets = [0], sizes = [{words}], strides = [1]"
    same = "affine_map<(i) -> (i)>"
    arguments = [f"%b{index}: !stream.binding" for index in range(len(modes))]
    arguments.insert(len(modes) - modes.count("writeonly"), "%k: i32")
    body = [
        f"%s{index} = stream.binding.subspan %b{index}[%c0] : !stream.binding -> {type_}"
        for index, type_ in enumerate(types)
    ]
    for step, (target, x, y) in enumerate(steps):
        body += [
            f"%x{step} = iree_tensor_ext.dispatch.tensor.load %s{x}, {whole} : {types[x]} -> {tensor}",
            f"%y{step} = iree_tensor_ext.dispatch.tensor.load %s{y}, {whole} : {types[y]} -> {tensor}",
            f'%z{step} = linalg.generic {{indexing_maps = [{same}, {same}, {same}], iterator_types = ["parallel"]}}',
            f"    ins(%x{step}, %y{step} : {tensor}, {tensor}) outs(%empty : {tensor}) {{",
            "^bb0(%x: i32, %y: i32, %unused: i32):",
            "  %scaled = arith.muli %x, %three : i32",
            "  %sum = arith.addi %scaled, %y : i32",
            "  %z = arith.addi %sum, %k : i32",
            "  linalg.yield %z : i32",
            f"}} -> {tensor}",
            f"iree_tensor_ext.dispatch.tensor.store %z{step}, %s{target}, {whole} : {tensor} -> {types[target]}",
        ]
    lines = "\n      ".join(body)
    return f"""stream.executable private @{name} {{
  stream.executable.export public @{name} workgroups() -> (index, index, index) {{
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }}
  builtin.module {{
    func.func @{name}({", ".join(arguments)}) {{
      %c0 = arith.constant 0 : index
      %three = arith.constant 3 : i32
      %empty = tensor.empty() : {tensor}
      {lines}
      return
    }}
  }}
}}"""
