// RUN: lastuse check tensor_in_scf_reduce.mlir -p bufferize
// WANT: ok. docs/bufferize.md: bufferize "frees each buffer that it allocates"
func.func @main(%v: f32, %zero: tensor<2xf32>) -> tensor<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %sum = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init(%zero) -> tensor<2xf32> {
    %t = tensor.splat %v : tensor<2xf32>
    scf.reduce(%t : tensor<2xf32>) {
    ^bb0(%a: tensor<2xf32>, %b: tensor<2xf32>):
      %s = arith.addf %a, %b : tensor<2xf32>
      scf.reduce.return %s : tensor<2xf32>
    }
  }
  return %sum : tensor<2xf32>
}
