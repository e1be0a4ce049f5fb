// RUN: lastuse compile wait_fence_signalled_after_call.mlir -o out.vmfb, then call @main on local-task, and signal the wait fence after the call returns
// WANT: the call returns at once, and the result is ready when the signal fence is, as with iree-compile (coarse-fences in Bindings/Native/Transforms/Passes.h and WrapEntryPoints.cpp)
util.func public @main(%x: tensor<4xf32>) -> tensor<4xf32> attributes {iree.abi.model = "coarse-fences"} {
  %twice = arith.addf %x, %x : tensor<4xf32>
  util.return %twice : tensor<4xf32>
}
