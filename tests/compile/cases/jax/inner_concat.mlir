// Two computed halves are joined along the inner dimension. Ideal: both are written into the result.
//
//     def f(a, b):
//         return jnp.concatenate([a + a, b * b], axis=1)
//
// DONATED: []
// ARGS: [[[1, 2], [3, 4]], [[5, 6, 7], [8, 9, 10]]]
// RESULT: [[[2, 4, 25, 36, 49], [6, 8, 64, 81, 100]]]
// PEER: XLA: 0 copies, no temporary. IREE: correct, 2 slow_memcpy dispatches

module @jit_f attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x2xi32>, %arg1: tensor<2x3xi32>) -> (tensor<2x5xi32> {jax.result_info = "result"}) {
    %0 = stablehlo.add %arg0, %arg0 : tensor<2x2xi32>
    %1 = stablehlo.multiply %arg1, %arg1 : tensor<2x3xi32>
    %2 = stablehlo.concatenate %0, %1, dim = 1 : (tensor<2x2xi32>, tensor<2x3xi32>) -> tensor<2x5xi32>
    return %2 : tensor<2x5xi32>
  }
}
