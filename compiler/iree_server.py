"""The child process that holds one module through all of IREE's pipeline.

It is run by path, and imports none of lastuse. IREE reads its flags once in the life of a process,
so each compilation has its own. A request is the name of a method of `Compilation` and its
arguments. `support/serving.py` describes the protocol.
"""

import ctypes
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

_BARRIER = "util.optimization_barrier"
_WEIGHT = "lastuse.weight"
_HOLDERS_OF_WEIGHTS = {
    "arith.constant": "value",
    "stream.async.constant": "value",
    "util.buffer.constant": "value",
    "util.global": "initial_value",
}
#: Smaller constants cost less to print than to set aside.
_SMALLEST_WEIGHT = 64
_UPDATES = ("iree_linalg_ext.scatter", "tensor.insert_slice")
_RESHAPES = ("cast", "clone", "reshape", "_shape")
_MARKS_OF_DONATION = ("jax.buffer_donor", "tf.aliasing_output")


class Failed(Exception):
    """IREE gave up. Its diagnostics say why."""


class Compilation:
    def __init__(self) -> None:
        from iree.compiler import ir
        from iree.compiler.api import ctypes_dl

        self.ir, self.api = ir, ctypes_dl
        self.errors: list[tuple[str, str]] = []
        #: What `export` has kept back, for `replace` to put in again.
        self.weights: list[Any] = []
        self.kernels: dict[str, Any] = {}
        #: The globals that are public for the time being.
        self.guarded: set[str] = set()

    def answer(self, request: tuple[Any, ...], text: BinaryIO) -> tuple[str, str] | None:
        method, *arguments = request
        try:
            text.write((getattr(self, method)(*arguments) or "").encode())
        except Failed as failure:
            return (self.errors or [(str(failure), "")])[0]
        except Exception as error:
            return f"IREE's bindings failed: {type(error).__name__}: {error}", ""
        return None

    def start(self, flags: list[str], log: str, driver_flags: dict[str, str]) -> None:
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
        os.dup2(2, 1)
        self.api._initializeGlobalCL("iree-compile", *flags)
        self.driver_flags = driver_flags
        self.session = self.api.Session()
        self.context = self.session.context
        self.context.attach_diagnostic_handler(self._diagnose)
        # The bindings give these attributes no class of their own.
        resource = self.ir.Attribute.parse("dense_resource<_> : tensor<1xi8>", self.context)
        self.resource_kind = resource.typeid

    def _diagnose(self, diagnostic: Any) -> bool:
        if diagnostic.severity == self.ir.DiagnosticSeverity.ERROR:
            self.errors.append((diagnostic.message, str(diagnostic.location)))
        else:
            print(f"{diagnostic.severity.name.lower()}: {diagnostic.message}", file=sys.stderr)
        return True

    def parse(
        self,
        path: str,
        name: str,
        donated: dict[str, list[int]],
        updated: dict[str, dict[int, int]],
    ) -> str:
        """Read the model. Answers with what its functions say that IREE will forget."""
        if path == name:
            self.source = self.api.Source.open_file(self.session, path)
        else:
            data = Path(path).read_bytes()
            self.source = self.api.Source.wrap_buffer(self.session, data, buffer_name=name)
        # Bytecode's weights stay in the source, which lives as long as its invocation.
        self.reader = self.session.invocation()
        _require(self.reader.parse_source(self.source))
        self.module = self.reader.export_module()
        functions = [op for op in _top_level(self.module) if op.name in ("func.func", "util.func")]
        with self.context:
            for function in (op for op in functions if _name(op) in donated):
                _donate_as_jax(function, donated[_name(function)], self.ir)
            for function in (op for op in functions if _name(op) in updated):
                _update_as_torch(function, updated[_name(function)], self.ir)
        return json.dumps({op.attributes["sym_name"].value: _signature(op) for op in functions})

    def run_phases(self, after: str, last: str) -> None:
        invocation = self._invocation()
        self._set(invocation, "SetCompileFromPhase", after)
        self._set(invocation, "SetCompileToPhase", last)
        _require(invocation.execute())

    def run_passes(self, pipeline: str) -> None:
        _require(self._invocation().execute_text_pass_pipeline(pipeline))

    def _invocation(self) -> Any:
        invocation, given = self.session.invocation(), self.driver_flags
        verifies = given.get("verify", "").lower() not in ("0", "false")
        self._set(invocation, "SetVerifyIR", ctypes.c_bool(verifies))
        self._set(
            invocation, "SetDumpCompilationPhasesTo", given.get("dump-compilation-phases-to", "")
        )
        try:
            invocation.import_module(self.module)
        except RuntimeError:
            raise Failed from None
        return invocation

    def _set(self, invocation: Any, setter: str, value: Any) -> None:
        """The bindings wrap none of these functions of IREE's C interface."""
        argument = value.encode() if isinstance(value, str) else value
        function = getattr(self.api._dylib, f"ireeCompilerInvocation{setter}")
        function(ctypes.c_void_p(invocation._inv_p), argument)

    def guard_restores(self) -> None:
        """Hide what is stored in a global that one function stores more than once.

        IREE drops the store of a value that was loaded from the same global, whatever came between.
        """
        ir, ops = self.ir, list(_top_level(self.module))
        has_state = any(op.name == "util.global" and "is_mutable" in op.attributes for op in ops)
        for function in ops if has_state else ():
            stores = _ops_named(function, "util.global.store", ir)
            counts = Counter(store.attributes["global"].value for store in stores)
            for store in stores:
                value = store.operands[0]
                if counts[store.attributes["global"].value] > 1 and "tensor<" in str(value.type):
                    with ir.InsertionPoint(store), store.location:
                        barrier = ir.Operation.create(_BARRIER, [value.type], [value])
                    store.operands[0] = barrier.result

    def has_chosen_update(self) -> str:
        """Whether some elementwise choice has an update for an operand. Empty if none has."""
        updates = _ops_named(self.module, _UPDATES, self.ir)
        users = (use.owner for op in updates for result in op.results for use in result.uses)
        loops = (op for op in users if op.operation.name == "linalg.generic")
        firsts = (loop.regions[0].blocks[0].operations[0] for loop in loops)
        return "yes" * any(op.operation.name == "arith.select" for op in firsts)

    def guard_state(self, only_chained: bool) -> str:
        """Make each global that a function stores public, to all but our own passes.

        IREE merges one that is only given a constant with that, as long as it is a tensor. At any
        time it merges one that is chained, or given the value of another. Answers with the names
        of all mutable globals whose shape is static.
        """
        self._set_visibility(self.module, "private")
        ops = list(_top_level(self.module))
        state = [op for op in ops if op.name == "util.global" and "is_mutable" in op.attributes]
        stored = {
            store.attributes["global"].value
            for function in (ops if state else ())
            if function.name != "util.initializer"
            for store in _ops_named(function, "util.global.store", self.ir)
            if not only_chained or _is_loaded(store.operands[0], self.ir)
        }
        self.guarded = stored.intersection(map(_name, filter(_is_private, state)))
        self._set_visibility(self.module, "public")
        return json.dumps([_name(op) for op in state if "?" not in str(op.attributes["type"])])

    def _set_visibility(self, module: Any, visibility: str) -> None:
        for op in _top_level(module) if self.guarded else ():
            name = _name(op) if op.name == "util.global" else ""
            # A size is as visible as its global, but only a private one is found to be constant.
            if name.removesuffix("__size") in self.guarded:
                stated = visibility if name in self.guarded else "private"
                op.attributes["sym_visibility"] = self.ir.StringAttr.get(stated, self.context)

    def remove_shields(self) -> None:
        for barrier in _ops_named(self.module, _BARRIER, self.ir):
            if "lastuse.shield" in barrier.attributes:
                barrier.result.replace_all_uses_with(barrier.operands[0])
                barrier.erase()

    def export(self, path: str, with_kernels: bool) -> None:
        """Write the module in generic form, without its weights, and perhaps its device code."""
        copy = self.module.clone()
        self._set_visibility(copy, "private")
        self.weights, self.kernels = [], {}
        if not with_kernels:
            self.kernels = dict(_kernels(self.module))
            for _, kernel in _kernels(copy):
                kernel.erase()
        with self.context:
            copy.walk(self._set_weight_aside)
        copy.print(
            file=path, print_generic_op_form=True, enable_debug_info=True, assume_verified=True
        )
        copy.erase()

    def _set_weight_aside(self, op: Any) -> Any:
        ir, key = self.ir, _HOLDERS_OF_WEIGHTS.get(op.name)
        weight: Any
        try:
            weight = op.attributes[key] if key and key in op.attributes else None
        except TypeError:
            # The bindings cannot hand out complex numbers, so those travel as text.
            weight = None
        # The packed constants of the command phase have no type.
        if op.name == "util.buffer.constant" or self._is_weight(weight):
            type = weight.type if self._is_weight(weight) else "tensor<1xi8>"
            op.attributes[_WEIGHT] = ir.StringAttr.get(str(len(self.weights)))
            op.attributes[key] = ir.Attribute.parse(
                f"dense_resource<_{len(self.weights)}> : {type}"
            )
            self.weights.append(weight)
        return ir.WalkResult.ADVANCE

    def _is_weight(self, attribute: Any) -> bool:
        if isinstance(attribute, self.ir.DenseElementsAttr):
            return not attribute.is_splat and len(attribute) >= _SMALLEST_WEIGHT
        return attribute is not None and attribute.typeid == self.resource_kind

    def replace(self, path: str) -> None:
        """Take the module in `path`, an edited export, in place of this one."""
        try:
            edited = self.ir.Operation.parse(Path(path).read_text(), context=self.context).operation
        except self.ir.MLIRError as error:
            self.errors += [(each.message, str(each.location)) for each in error.error_diagnostics]
            raise Failed from None
        if self.weights:
            edited.walk(self._put_weight_back)
        for op in _top_level(edited):
            if op.name == "stream.executable" and _name(op) in self.kernels:
                self.kernels[_name(op)].move_before(op.regions[0].blocks[0].operations[-1])
        self.kernels = {}
        self.module.erase()
        self.module = edited
        self._set_visibility(edited, "public")

    def _put_weight_back(self, op: Any) -> Any:
        if op.name in _HOLDERS_OF_WEIGHTS and _WEIGHT in op.attributes:
            number = int(op.attributes[_WEIGHT].value)
            op.attributes[_HOLDERS_OF_WEIGHTS[op.name]] = self.weights[number]
            del op.attributes[_WEIGHT]
        return self.ir.WalkResult.ADVANCE

    def write(self, path: str, form: str) -> None:
        """Write the whole module as "custom", "generic", "mlirbc", "vm-bytecode" or "vm-c"."""
        if form == "generic":
            self.module.print(file=path, print_generic_op_form=True, assume_verified=True)
            return
        writer = {
            "custom": "IR",
            "mlirbc": "IRBytecode",
            "vm-bytecode": "VMBytecode",
            "vm-c": "VMCSource",
        }[form]
        function = getattr(self.api._dylib, f"ireeCompilerInvocationOutput{writer}")
        function.restype = ctypes.c_void_p
        invocation, output = self._invocation(), self.api.Output.open_file(path)
        latest_version = [-1] * (form == "mlirbc")
        error = function(ctypes.c_void_p(invocation._inv_p), output._output_p, *latest_version)
        self.api._handle_error(error, Failed)
        output.keep().close()


def _top_level(module: Any) -> Iterator[Any]:
    return (op.operation for op in module.regions[0].blocks[0].operations)


def _require(succeeded: bool) -> None:
    if not succeeded:
        raise Failed


def _ops_named(root: Any, name: str | tuple[str, ...], ir: Any) -> list[Any]:
    """Those of the host."""
    found, names = [], (name,) if isinstance(name, str) else name

    def note(op: Any) -> Any:
        if op.name in names:
            found.append(op)
        return ir.WalkResult.SKIP if op.name.endswith(".executable") else ir.WalkResult.ADVANCE

    root.walk(note, ir.WalkOrder.PRE_ORDER)
    return found


def _is_loaded(value: Any, ir: Any) -> bool:
    """Whether `value` is that of a global, perhaps in another shape."""
    while isinstance(value, ir.OpResult) and value.owner.operation.name.endswith(_RESHAPES):
        value = value.owner.operands[0]
    return isinstance(value, ir.OpResult) and value.owner.operation.name == "util.global.load"


def _is_private(symbol: Any) -> bool:
    stated = symbol.attributes
    return "sym_visibility" in stated and stated["sym_visibility"].value != "public"


def _name(symbol: Any) -> str:
    return str(symbol.attributes["sym_name"].value)


def _kernels(module: Any) -> list[tuple[str, Any]]:
    """The module of device code in each executable."""
    return [
        (_name(op), inner)
        for op in _top_level(module)
        if op.name == "stream.executable"
        for inner in _top_level(op)
        if inner.name == "builtin.module"
    ]


def _signature(function: Any) -> dict[str, Any]:
    listed = function.attributes["arg_attrs"] if "arg_attrs" in function.attributes else ()  # noqa: SIM401
    marks = {
        mark: [
            index
            for index, stated in enumerate(listed)
            if mark in stated and str(stated[mark]) != "false"
        ]
        for mark in _MARKS_OF_DONATION
    }
    results = enumerate(function.attributes["function_type"].value.results)
    arguments = [it for block in list(function.regions[0].blocks)[:1] for it in block.arguments]
    return {
        "tensor_results": [index for index, type in results if "tensor<" in str(type)],
        "argument_locations": [str(argument.location) for argument in arguments],
        "is_from_jax": "res_attrs" in function.attributes
        and "jax.result_info" in str(function.attributes["res_attrs"]),
        "is_from_torch": any("!torch." in str(argument.type) for argument in arguments),
        **marks,
    }


def _update_as_torch(function: Any, results: dict[int, int], ir: Any) -> None:
    """What an export has for `argument.copy_(result)` at the end of the function."""
    block = function.regions[0].blocks[0]
    first, leaving = block.operations[0], block.operations[len(block.operations) - 1]
    for position, result in results.items():
        argument, type = block.arguments[position], block.arguments[position].type
        argument.set_type(ir.Type.parse(str(type).replace("vtensor", "tensor", 1)))
        with ir.InsertionPoint(first), function.location:
            contents = ir.Operation.create("torch.copy.to_vtensor", [type], [argument])
        argument.replace_all_uses_except(contents.result, contents)
        with ir.InsertionPoint(leaving), function.location:
            operands = [leaving.operands[result], argument]
            ir.Operation.create("torch.overwrite.tensor.contents", [], operands)
    returned = function.attributes["function_type"].value.results
    signature = ir.FunctionType.get([argument.type for argument in block.arguments], returned)
    function.attributes["function_type"] = ir.TypeAttr.get(signature)


def _donate_as_jax(function: Any, positions: list[int], ir: Any) -> None:
    """JAX gives each result the first donated argument of its type. The rest are donors."""
    type = function.attributes["function_type"].value
    has_marks = "arg_attrs" in function.attributes
    listed = function.attributes["arg_attrs"] if has_marks else [()] * len(type.inputs)
    marks = [{each.name: each.attr for each in stated} for stated in listed]
    donors = [
        at for at, it in enumerate(marks) if at in positions or it.keys() & _MARKS_OF_DONATION
    ]
    for index in donors:
        marks[index].pop("tf.aliasing_output", None)
        marks[index]["jax.buffer_donor"] = ir.BoolAttr.get(True)
    for number, result in enumerate(type.results):
        for index in [at for at in donors if type.inputs[at] == result][:1]:
            donors.remove(index)
            del marks[index]["jax.buffer_donor"]
            marks[index]["tf.aliasing_output"] = ir.Attribute.parse(f"{number} : i32")
    function.attributes["arg_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get(it) for it in marks])


if __name__ == "__main__":
    # The bindings do without NumPy, which is half of their import time.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    answer = Compilation().answer
