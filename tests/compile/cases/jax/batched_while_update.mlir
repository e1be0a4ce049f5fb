// Each row counts up from its own start. vmap turns the loop's update into select(live, scatter(x), x).
// Ideal: no whole-array traffic in the loop.
//
//     def one(row, at):
//         return jax.lax.while_loop(lambda s: s[1] < 8, lambda s: (s[0].at[s[1]].set(10 * s[1]), s[1] + 1), (row, at))[0]
//     f = jax.vmap(one)
//
// DONATED: [0]
// ARGS: [[[-1, -1, -1, -1, -1, -1, -1, -1], [-1, -1, -1, -1, -1, -1, -1, -1]], [2, 5]]
// RESULT: [[[-1, -1, 20, 30, 40, 50, 60, 70], [-1, -1, -1, -1, -1, 50, 60, 70]]]
// PEER: XLA: 1 whole copy in its HLO. IREE: correct, 2 whole copies per iteration and 1 after

module @jit_one attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x8xi32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<2xi32>) -> (tensor<2x8xi32> {jax.result_info = "result"}) {
    %0:2 = stablehlo.while(%iterArg = %arg0, %iterArg_0 = %arg1) : tensor<2x8xi32>, tensor<2xi32>
    cond {
      %c = stablehlo.constant dense<8> : tensor<i32>
      %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2xi32>
      %2 = stablehlo.compare LT, %iterArg_0, %1, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
      %c_1 = stablehlo.constant dense<false> : tensor<i1>
      %3 = stablehlo.reduce(%2 init: %c_1) applies stablehlo.or across dimensions = [0] : (tensor<2xi1>, tensor<i1>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    } do {
      %c = stablehlo.constant dense<10> : tensor<i32>
      %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2xi32>
      %2 = stablehlo.multiply %1, %iterArg_0 : tensor<2xi32>
      %c_1 = stablehlo.constant dense<0> : tensor<i32>
      %3 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<2xi32>
      %4 = stablehlo.compare LT, %iterArg_0, %3, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
      %c_2 = stablehlo.constant dense<8> : tensor<i32>
      %5 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<2xi32>
      %6 = stablehlo.add %iterArg_0, %5 : tensor<2xi32>
      %7 = stablehlo.select %4, %6, %iterArg_0 : tensor<2xi1>, tensor<2xi32>
      %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<2xi32>) -> tensor<2x1xi32>
      %9 = "stablehlo.scatter"(%iterArg, %8, %2) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 1>, unique_indices = true}> ({
      ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
        stablehlo.return %arg3 : tensor<i32>
      }) : (tensor<2x8xi32>, tensor<2x1xi32>, tensor<2xi32>) -> tensor<2x8xi32>
      %c_3 = stablehlo.constant dense<1> : tensor<i32>
      %10 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<2xi32>
      %11 = stablehlo.add %iterArg_0, %10 : tensor<2xi32>
      %c_4 = stablehlo.constant dense<8> : tensor<i32>
      %12 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<2xi32>
      %13 = stablehlo.compare LT, %iterArg_0, %12, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
      %14 = stablehlo.broadcast_in_dim %13, dims = [0] : (tensor<2xi1>) -> tensor<2x8xi1>
      %15 = stablehlo.select %14, %9, %iterArg : tensor<2x8xi1>, tensor<2x8xi32>
      %16 = stablehlo.broadcast_in_dim %13, dims = [0] : (tensor<2xi1>) -> tensor<2xi1>
      %17 = stablehlo.select %16, %11, %iterArg_0 : tensor<2xi1>, tensor<2xi32>
      stablehlo.return %15, %17 : tensor<2x8xi32>, tensor<2xi32>
    }
    return %0#0 : tensor<2x8xi32>
  }
}
