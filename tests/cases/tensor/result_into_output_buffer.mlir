// A kernel computes a product and a clamp in an empty tensor, and materializes that in the caller's
// buffer. It can compute there from the start, with no allocation and no copy of its own.
// RESULT: [22, 0]
// MAX-COPIES: 0
// PEER: mlir-opt 22 empty-tensor elimination + One-Shot: correct, 0 copies, 1 allocation

#id = affine_map<(i, j) -> (i, j)>
func.func @kernel(%a: tensor<2x2xi32>, %b: tensor<2x2xi32>, %out: memref<2x2xi32>) {
  %zero = arith.constant 0 : i32
  %e = tensor.empty() : tensor<2x2xi32>
  %z = linalg.fill ins(%zero : i32) outs(%e : tensor<2x2xi32>) -> tensor<2x2xi32>
  %m = linalg.matmul ins(%a, %b : tensor<2x2xi32>, tensor<2x2xi32>) outs(%z : tensor<2x2xi32>) -> tensor<2x2xi32>
  %r = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%m : tensor<2x2xi32>) {
  ^bb0(%x: i32):
    %y = arith.maxsi %x, %zero : i32
    linalg.yield %y : i32
  } -> tensor<2x2xi32>
  bufferization.materialize_in_destination %r in restrict writable %out : (tensor<2x2xi32>, memref<2x2xi32>) -> ()
  return
}

func.func @main() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[1, 2], [3, -4]]> : tensor<2x2xi32>
  %b = arith.constant dense<[[5, 6], [7, 8]]> : tensor<2x2xi32>
  %out = memref.alloc() : memref<2x2xi32>
  call @kernel(%a, %b, %out) : (tensor<2x2xi32>, tensor<2x2xi32>, memref<2x2xi32>) -> ()
  %x = memref.load %out[%c0, %c1] : memref<2x2xi32>
  %y = memref.load %out[%c1, %c0] : memref<2x2xi32>
  memref.dealloc %out : memref<2x2xi32>
  return %x, %y : i32, i32
}
