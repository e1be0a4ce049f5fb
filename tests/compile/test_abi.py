"""What a caller of IREE's modules may rely on holds for ours."""

import multiprocessing

import iree.runtime as runtime
import numpy as np
import pytest

import lastuse
from tests.compile.running import CASES, Instance, compile_vmvx, on_host, stock_module

CONTRACTS = CASES / "contracts"
X = np.array([1, 2, 3, 4], np.float32)


def module(text):
    return text.replace("T", "tensor<4xf32>").replace("P", "tensor<1xf32>")


def byte_buffer(instance, size):
    """A buffer of zeros, and an array that shows it."""
    array = instance.to_device(np.zeros(size // 4, np.float32))
    return array._buffer_view.get_buffer(), array.to_host()


def invoke(instance, name, *arguments):
    """Call with buffers and fences, which the bindings take only in a list."""
    given, returned = runtime.VmVariantList(len(arguments)), runtime.VmVariantList(1)
    for argument in arguments:
        given.push_ref(getattr(argument, "_buffer_view", argument))
    context = instance.module._context.vm_context
    context.invoke(instance.module.vm_module.lookup_function(name), given, returned)
    return returned


def first_array(instance, returned):
    view = returned.get_as_object(0, runtime.HalBufferView)
    return runtime.DeviceArray(instance.device, view).to_host()


def test_an_argument_is_updated_in_place():
    instance = Instance(compile_vmvx(CONTRACTS / "argument_updated_in_place.mlir").vmfb)
    buffer = instance.to_device(X)
    for factor in (2, 4):
        [result] = instance.call("main", buffer)
        np.testing.assert_equal(on_host([buffer, result]), [factor * X] * 2)


def test_temporaries_lie_in_the_callers_scratch_buffer():
    path, found = CONTRACTS / "transient_storage_argument.mlir", []
    for vmfb in (compile_vmvx(path).vmfb, stock_module(path)):
        instance = Instance(vmfb)
        x, (scratch, contents) = instance.to_device(X), byte_buffer(instance, 256)
        size = invoke(instance, "main_transients_size", x, scratch).get_variant(0)
        result = first_array(instance, invoke(instance, "main", x, scratch))
        found.append((size, result.tolist(), contents[:4].tolist()))
    assert found == [(64, [2, 8, 18, 32], [2, 4, 6, 8])] * 2


def _signal_after_the_call(vmfb, name, results_in):
    instance = Instance(vmfb, "local-task")
    wait, signal = (
        runtime.HalFence.create_at(instance.device.create_semaphore(0), 1) for _ in "ws"
    )
    x = instance.to_device(np.zeros(4, np.float32))
    returned = invoke(instance, name, x, wait, signal)
    # Nothing may have read the argument yet.
    x.to_host()[...] = X
    wait.signal()
    signal.wait()
    return (x.to_host() if results_in == "argument" else first_array(instance, returned)).tolist()


MUTATING = """
func.func @main(%x: !torch.tensor<[4],f32>) -> !torch.vtensor<[4],f32> {
  %old = torch.copy.to_vtensor %x : !torch.vtensor<[4],f32>
  %one = torch.constant.int 1
  %new = torch.aten.add.Tensor %old, %old, %one : !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f32>
  torch.overwrite.tensor.contents %new overwrites %x : !torch.vtensor<[4],f32>, !torch.tensor<[4],f32>
  %negated = torch.aten.neg %old : !torch.vtensor<[4],f32> -> !torch.vtensor<[4],f32>
  return %negated : !torch.vtensor<[4],f32>
}"""


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("model", "name", "results_in"),
    [
        (CONTRACTS / "wait_fence_signalled_after_call.mlir", "main", "result"),
        (MUTATING, "main$async", "argument"),
    ],
    ids=["native", "torch"],
)
def test_a_function_with_fences_returns_without_waiting(model, name, results_in):
    # In a process that can be ended, since the fault is a call that never returns.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        call = pool.apply_async(
            _signal_after_the_call, (compile_vmvx(model).vmfb, name, results_in)
        )
        assert call.get(timeout=120) == [2, 4, 6, 8]


def test_the_features_of_the_host_need_no_cpu_beside_them():
    flags = ["--iree-llvmcpu-target-cpu-features=host"]
    compiled = lastuse.compile(CONTRACTS / "host_cpu_features.mlir", flags=flags)
    assert compiled.load()(X).tolist() == [2, 4, 6, 8]


OUTPUT = module("""
func.func @main(%x: T, %out: !hal.buffer {iree.abi.output = 1 : index}) -> (T, T) {
  %twice = arith.addf %x, %x : T
  %square = arith.mulf %twice, %twice : T
  return %twice, %square : T, T
}""")


def test_a_result_goes_to_the_buffer_that_the_caller_names():
    compiled = compile_vmvx(OUTPUT)
    instance = Instance(compiled.vmfb)
    x, (out, contents) = instance.to_device(X), byte_buffer(instance, 16)
    twice = first_array(instance, invoke(instance, "main", x, out))
    np.testing.assert_equal([x.to_host(), twice, contents], [X, 2 * X, 4 * X * X])
    assert compiled.copies == 0


PARAMETERS = module("""
util.global private @weight = #stream.parameter.named<"model"::"weight"> : T
util.global private mutable @total = #stream.parameter.named<"model"::"total"> : T
func.func @main(%x: T) -> T {
  %weight = util.global.load @weight : T
  %total = util.global.load @total : T
  %head = tensor.extract_slice %x[0] [1] [1] : T to P
  %poked = tensor.insert_slice %head into %weight[3] [1] [1] : P into T
  %new = arith.addf %total, %poked : T
  util.global.store %new, @total : T
  %result = arith.addf %new, %weight : T
  return %result : T
}""")


def test_external_parameters_are_read_and_their_archive_stays(tmp_path):
    index, archive = runtime.ParameterIndex(), tmp_path / "my weights.irpa"
    index.add_buffer("weight", 10 * X)
    index.add_buffer("total", 100 * X)
    index.create_archive_file(str(archive))
    before, compiled = archive.read_bytes(), compile_vmvx(PARAMETERS)
    for _ in range(2):
        loaded = compiled.load(parameters=archive)
        assert loaded(X).tolist() == [120, 240, 360, 441]
        assert loaded(2 * X).tolist() == [130, 260, 390, 443]
    assert archive.read_bytes() == before
    with pytest.raises(lastuse.LastuseError, match="parameters"):
        compiled.load()


ENTRIES = module("""
util.global private mutable @cache = dense<[10.0, 20.0, 30.0, 40.0]> : T
func.func @push(%row: P) {
  %cache = util.global.load @cache : T
  %new = tensor.insert_slice %row into %cache[1] [1] [1] : P into T
  util.global.store %new, @cache : T
  return
}
func.func @peek() -> T {
  %cache = util.global.load @cache : T
  return %cache : T
}
func.func @reset(%x: T) {
  util.global.store %x, @cache : T
  return
}
func.func @poke(%x: T, %row: P) -> T {
  %new = tensor.insert_slice %row into %x[0] [1] [1] : P into T
  return %new : T
}
func.func @main(%x: T, %row: P) -> T {
  %new = func.call @poke(%x, %row) : (T, P) -> T
  return %new : T
}""")


@pytest.fixture(scope="module")
def entries():
    return compile_vmvx(ENTRIES, entry="poke", donate=[0])


def test_entry_functions_share_a_global_and_the_caller_keeps_its_buffers(entries):
    instance = Instance(entries.vmfb)
    x, [first] = instance.to_device(X), instance.call("peek")
    instance.call("push", -X[:1])
    [second] = instance.call("peek")
    instance.call("reset", x)
    instance.call("push", -X[3:])
    found = on_host([first, second, x, *instance.call("peek")])
    np.testing.assert_equal(found, [10 * X, [10, -1, 30, 40], X, [1, -4, 3, 4]])


@pytest.mark.parametrize(("name", "overwrites"), [("poke", True), ("main", False)])
def test_donation_names_one_function(entries, name, overwrites):
    outcome = Instance(entries.vmfb).run([X, -X[:1]], name)
    assert outcome.results[0].tolist() == [-1, 2, 3, 4]
    assert outcome.intact == [not overwrites, True]


def test_a_loaded_module_takes_and_gives_numpy_arrays(entries):
    loaded, x = entries.load(), X.copy()
    assert loaded(x, -X[:1]).tolist() == [-1, 2, 3, 4]
    np.testing.assert_equal(x, X)
    loaded["push"](X[:1])
    assert loaded["peek"]().tolist() == [10, 1, 30, 40]
    assert entries.load()["peek"]().tolist() == [10, 20, 30, 40]
    loaded(buffer := loaded.to_device(X), -X[:1])
    assert buffer.to_host().tolist() == [-1, 2, 3, 4]


def test_donation_leaves_a_namesake_in_a_nested_module_alone():
    text = lastuse.optimize(
        CONTRACTS / "donate_with_nested_namesake.mlir", passes="bufferize", donate=[0]
    )
    outer, inner = text.split("module @inner")
    assert "memref.alloc" not in outer and "memref.alloc" in inner
