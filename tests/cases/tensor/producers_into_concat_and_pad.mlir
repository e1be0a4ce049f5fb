// Two new tensors are joined along the inner dimension, and the result is padded. Each producer can
// write its part of the final buffer, so one allocation is enough and no data need move.
// RESULT: [[[0, 0, 0, 0], [2, 4, 1, 4], [6, 8, 9, 16]]]
// MAX-COPIES: 0
// PEER: mlir-opt 22 empty-tensor elimination + One-Shot: correct, 4 allocations, 64 bytes moved

#id = affine_map<(i, j) -> (i, j)>
func.func @main() -> tensor<3x4xi32> {
  %zero = arith.constant 0 : i32
  %x = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %e0 = tensor.empty() : tensor<2x2xi32>
  %twice = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]} ins(%x : tensor<2x2xi32>) outs(%e0 : tensor<2x2xi32>) {
  ^bb0(%v: i32, %unused: i32):
    %w = arith.addi %v, %v : i32
    linalg.yield %w : i32
  } -> tensor<2x2xi32>
  %e1 = tensor.empty() : tensor<2x2xi32>
  %square = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]} ins(%x : tensor<2x2xi32>) outs(%e1 : tensor<2x2xi32>) {
  ^bb0(%v: i32, %unused: i32):
    %w = arith.muli %v, %v : i32
    linalg.yield %w : i32
  } -> tensor<2x2xi32>
  %both = tensor.concat dim(1) %twice, %square : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x4xi32>
  %padded = tensor.pad %both low[1, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i32
  } : tensor<2x4xi32> to tensor<3x4xi32>
  return %padded : tensor<3x4xi32>
}
