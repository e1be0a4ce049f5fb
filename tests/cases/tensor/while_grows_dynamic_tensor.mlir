// Both regions of a while loop give a new tensor, whose size grows. Every buffer must be freed once,
// also when the pass runs a second time on its own output.
// RESULT: [[16, 8, 4, 2], 4]
// MAX-COPIES: 0
// PEER: mlir-opt 22 empty-tensor elimination + One-Shot: refuses (yield not equivalent to its iter_arg); with allow-return-allocs-from-loops: correct, 4 copies, 8 allocations

func.func @main() -> (tensor<?xi32>, index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %v1 = arith.constant 1 : i32
  %seed = tensor.from_elements %v1 : tensor<1xi32>
  %start = tensor.cast %seed : tensor<1xi32> to tensor<?xi32>
  %res = scf.while (%t = %start) : (tensor<?xi32>) -> tensor<?xi32> {
    %n = tensor.dim %t, %c0 : tensor<?xi32>
    %doubled = arith.addi %t, %t : tensor<?xi32>
    %more = arith.cmpi ult, %n, %c4 : index
    scf.condition(%more) %doubled : tensor<?xi32>
  } do {
  ^bb0(%u: tensor<?xi32>):
    %longer = tensor.pad %u low[0] high[1] {
    ^bb0(%i: index):
      tensor.yield %v1 : i32
    } : tensor<?xi32> to tensor<?xi32>
    scf.yield %longer : tensor<?xi32>
  }
  %size = tensor.dim %res, %c0 : tensor<?xi32>
  return %res, %size : tensor<?xi32>, index
}
