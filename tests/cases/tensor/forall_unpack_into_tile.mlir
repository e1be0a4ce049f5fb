// Each thread packs its rows, doubles them, and unpacks them into its own tile of the output.
// The unpack can write the tile where it lies.
// RESULT: [[[0, 2, 4, 6], [8, 10, 12, 14], [16, 18, 20, 22], [24, 26, 28, 30]]]
// MAX-COPIES: 0
// PEER: iree-opt 3.14 One-Shot: correct, 0 copies, 4 allocations; mlir-opt 22: refuses (linalg.pack was not bufferized)

#id = affine_map<(a, b, c, d) -> (a, b, c, d)>
func.func @main() -> tensor<4x4xi32> {
  %c4 = arith.constant 4 : index
  %in = tensor.generate {
  ^bb0(%i: index, %j: index):
    %r = arith.muli %i, %c4 : index
    %k = arith.addi %r, %j : index
    %v = arith.index_cast %k : index to i32
    tensor.yield %v : i32
  } : tensor<4x4xi32>
  %out = tensor.empty() : tensor<4x4xi32>
  %res = scf.forall (%row) = (0) to (4) step (2) shared_outs(%o = %out) -> tensor<4x4xi32> {
    %rows = tensor.extract_slice %in[%row, 0] [2, 4] [1, 1] : tensor<4x4xi32> to tensor<2x4xi32>
    %e = tensor.empty() : tensor<1x2x2x2xi32>
    %p = linalg.pack %rows inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %e : tensor<2x4xi32> -> tensor<1x2x2x2xi32>
    %d = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%p : tensor<1x2x2x2xi32>) {
    ^bb0(%x: i32):
      %y = arith.addi %x, %x : i32
      linalg.yield %y : i32
    } -> tensor<1x2x2x2xi32>
    %tile = tensor.extract_slice %o[%row, 0] [2, 4] [1, 1] : tensor<4x4xi32> to tensor<2x4xi32>
    %u = linalg.unpack %d inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %tile : tensor<1x2x2x2xi32> -> tensor<2x4xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %u into %o[%row, 0] [2, 4] [1, 1] : tensor<2x4xi32> into tensor<4x4xi32>
    }
  }
  return %res : tensor<4x4xi32>
}
