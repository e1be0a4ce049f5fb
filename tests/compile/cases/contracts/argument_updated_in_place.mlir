// RUN: lastuse compile argument_updated_in_place.mlir -o out.vmfb, then call @main on a buffer of [1, 2, 3, 4] and read that buffer
// WANT: it holds [2, 4, 6, 8], as with iree-compile. hal.tensor.alias (HALOps.td): "the tensor contents will be written to the storage as if a copy had occurred"
util.func public @main(%view: !hal.buffer_view) -> !hal.buffer_view attributes {iree.abi.stub} {
  %x = hal.tensor.import %view : !hal.buffer_view -> tensor<4xf32>
  %twice = arith.addf %x, %x : tensor<4xf32>
  %stored = hal.tensor.alias %twice : tensor<4xf32> to %view : !hal.buffer_view
  %result = hal.tensor.export %stored : tensor<4xf32> -> !hal.buffer_view
  util.return %result : !hal.buffer_view
}
