// RUN: lastuse compile transient_storage_argument.mlir -o out.vmfb, then call @main on [1, 2, 3, 4] and a scratch buffer of zeros, and read that buffer
// WANT: the temporary %twice is placed in the scratch buffer, as with iree-compile. hal.tensor.transients (HALOps.td): "suballocated from the provided storage buffer"
func.func @main(%x: tensor<4xf32>, %scratch: !hal.buffer {iree.abi.transients}) -> tensor<4xf32> {
  %twice = flow.dispatch.region -> (tensor<4xf32>) {
    %sum = arith.addf %x, %x : tensor<4xf32>
    flow.return %sum : tensor<4xf32>
  }
  %result = arith.mulf %twice, %x : tensor<4xf32>
  return %result : tensor<4xf32>
}
