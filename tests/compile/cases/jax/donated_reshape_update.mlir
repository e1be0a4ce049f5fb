// A donated table is seen under another shape, one row is set, and it is returned in the new shape.
// Ideal: 0 copies.
//
//     def f(table, at, row):
//         return table.reshape(6, 4).at[at].set(row)
//
// DONATED: [0]
// ARGS: [[[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]], [[12, 13, 14, 15], [16, 17, 18, 19], [20, 21, 22, 23]]], 4, [-1, -1, -1, -1]]
// RESULT: [[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11], [12, 13, 14, 15], [-1, -1, -1, -1], [20, 21, 22, 23]]]
// MAX-COPIES: 0
// PEER: XLA: 0 copies. IREE: correct, 0 stream.cmd.copy

module @jit_f attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x3x4xi32> {jax.buffer_donor = true}, %arg1: tensor<i32>, %arg2: tensor<4xi32>) -> (tensor<6x4xi32> {jax.result_info = "result"}) {
    %0 = stablehlo.reshape %arg0 : (tensor<2x3x4xi32>) -> tensor<6x4xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare LT, %arg1, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<6> : tensor<i32>
    %2 = stablehlo.add %arg1, %c_0 : tensor<i32>
    %3 = stablehlo.select %1, %2, %arg1 : tensor<i1>, tensor<i32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %5 = "stablehlo.scatter"(%0, %4, %arg2) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
      stablehlo.return %arg4 : tensor<i32>
    }) : (tensor<6x4xi32>, tensor<1xi32>, tensor<4xi32>) -> tensor<6x4xi32>
    return %5 : tensor<6x4xi32>
  }
}
