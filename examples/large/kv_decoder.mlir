module @jit_main attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2048xi32>, %arg1: tensor<2x2048x8x32xf32>, %arg2: tensor<2x2048x8x32xf32>, %arg3: tensor<512x256xf32>, %arg4: tensor<2048x256xf32>, %arg5: tensor<5x256xf32>, %arg6: tensor<256x256xf32>, %arg7: tensor<256x256xf32>, %arg8: tensor<256x256xf32>, %arg9: tensor<256x256xf32>, %arg10: tensor<256x512xf32>, %arg11: tensor<512x256xf32>, %arg12: tensor<256x256xf32>, %arg13: tensor<256x256xf32>, %arg14: tensor<256x256xf32>, %arg15: tensor<256x256xf32>, %arg16: tensor<256x512xf32>, %arg17: tensor<512x256xf32>) -> (tensor<2048xi32> {jax.result_info = "result[0]"}, tensor<2x2048x8x32xf32> {jax.result_info = "result[1]"}, tensor<2x2048x8x32xf32> {jax.result_info = "result[2]"}, tensor<512xf32> {jax.result_info = "result[3]"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %c = stablehlo.constant dense<1983> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1:21 = stablehlo.while(%iterArg = %arg3, %iterArg_1 = %arg4, %iterArg_2 = %arg5, %iterArg_3 = %arg6, %iterArg_4 = %arg7, %iterArg_5 = %arg8, %iterArg_6 = %arg9, %iterArg_7 = %arg10, %iterArg_8 = %arg11, %iterArg_9 = %arg12, %iterArg_10 = %arg13, %iterArg_11 = %arg14, %iterArg_12 = %arg15, %iterArg_13 = %arg16, %iterArg_14 = %arg17, %iterArg_15 = %c_0, %iterArg_16 = %c, %iterArg_17 = %arg0, %iterArg_18 = %arg1, %iterArg_19 = %arg2, %iterArg_20 = %0) : tensor<512x256xf32>, tensor<2048x256xf32>, tensor<5x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x512xf32>, tensor<512x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x512xf32>, tensor<512x256xf32>, tensor<i32>, tensor<i32>, tensor<2048xi32>, tensor<2x2048x8x32xf32>, tensor<2x2048x8x32xf32>, tensor<512xf32>
    cond {
      %c_21 = stablehlo.constant dense<64> : tensor<i32>
      %2 = stablehlo.compare LT, %iterArg_15, %c_21, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %2 : tensor<i1>
    } do {
      %2:5 = func.call @closed_call(%iterArg, %iterArg_1, %iterArg_2, %iterArg_3, %iterArg_4, %iterArg_5, %iterArg_6, %iterArg_7, %iterArg_8, %iterArg_9, %iterArg_10, %iterArg_11, %iterArg_12, %iterArg_13, %iterArg_14, %iterArg_16, %iterArg_17, %iterArg_18, %iterArg_19, %iterArg_20) : (tensor<512x256xf32>, tensor<2048x256xf32>, tensor<5x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x512xf32>, tensor<512x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x512xf32>, tensor<512x256xf32>, tensor<i32>, tensor<2048xi32>, tensor<2x2048x8x32xf32>, tensor<2x2048x8x32xf32>, tensor<512xf32>) -> (tensor<i32>, tensor<2048xi32>, tensor<2x2048x8x32xf32>, tensor<2x2048x8x32xf32>, tensor<512xf32>)
      %c_21 = stablehlo.constant dense<1> : tensor<i32>
      %3 = stablehlo.add %iterArg_15, %c_21 : tensor<i32>
      stablehlo.return %iterArg, %iterArg_1, %iterArg_2, %iterArg_3, %iterArg_4, %iterArg_5, %iterArg_6, %iterArg_7, %iterArg_8, %iterArg_9, %iterArg_10, %iterArg_11, %iterArg_12, %iterArg_13, %iterArg_14, %3, %2#0, %2#1, %2#2, %2#3, %2#4 : tensor<512x256xf32>, tensor<2048x256xf32>, tensor<5x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x512xf32>, tensor<512x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>, tensor<256x512xf32>, tensor<512x256xf32>, tensor<i32>, tensor<i32>, tensor<2048xi32>, tensor<2x2048x8x32xf32>, tensor<2x2048x8x32xf32>, tensor<512xf32>
    }
    return %1#17, %1#18, %1#19, %1#20 : tensor<2048xi32>, tensor<2x2048x8x32xf32>, tensor<2x2048x8x32xf32>, tensor<512xf32>
  }
  func.func private @closed_call(%arg0: tensor<512x256xf32>, %arg1: tensor<2048x256xf32>, %arg2: tensor<5x256xf32>, %arg3: tensor<256x256xf32>, %arg4: tensor<256x256xf32>, %arg5: tensor<256x256xf32>, %arg6: tensor<256x256xf32>, %arg7: tensor<256x512xf32>, %arg8: tensor<512x256xf32>, %arg9: tensor<256x256xf32>, %arg10: tensor<256x256xf32>, %arg11: tensor<256x256xf32>, %arg12: tensor<256x256xf32>, %arg13: tensor<256x512xf32>, %arg14: tensor<512x256xf32>, %arg15: tensor<i32>, %arg16: tensor<2048xi32>, %arg17: tensor<2x2048x8x32xf32>, %arg18: tensor<2x2048x8x32xf32>, %arg19: tensor<512xf32>) -> (tensor<i32>, tensor<2048xi32>, tensor<2x2048x8x32xf32>, tensor<2x2048x8x32xf32>, tensor<512xf32>) {
    %c = stablehlo.constant dense<1> : tensor<i32>
    %0 = stablehlo.add %arg15, %c : tensor<i32>
    %1 = call @dynamic_index_in_dim(%arg16, %arg15) : (tensor<2048xi32>, tensor<i32>) -> tensor<i32>
    %2 = call @dynamic_index_in_dim_0(%arg0, %1) : (tensor<512x256xf32>, tensor<i32>) -> tensor<256xf32>
    %3 = call @dynamic_index_in_dim_1(%arg1, %arg15) : (tensor<2048x256xf32>, tensor<i32>) -> tensor<256xf32>
    %4 = stablehlo.add %2, %3 : tensor<256xf32>
    %5 = stablehlo.slice %arg2 [0:1, 0:256] : (tensor<5x256xf32>) -> tensor<1x256xf32>
    %6 = stablehlo.reshape %5 : (tensor<1x256xf32>) -> tensor<256xf32>
    %7 = stablehlo.multiply %4, %4 : tensor<256xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %8 = stablehlo.reduce(%7 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<256xf32>, tensor<f32>) -> tensor<f32>
    %cst_0 = stablehlo.constant dense<2.560000e+02> : tensor<f32>
    %9 = stablehlo.divide %8, %cst_0 : tensor<f32>
    %cst_1 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %10 = stablehlo.add %9, %cst_1 : tensor<f32>
    %11 = stablehlo.rsqrt %10 : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %11, dims = [] : (tensor<f32>) -> tensor<256xf32>
    %13 = stablehlo.multiply %4, %12 : tensor<256xf32>
    %14 = stablehlo.multiply %13, %6 : tensor<256xf32>
    %15 = stablehlo.dot_general %14, %arg3, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x256xf32>) -> tensor<256xf32>
    %16 = stablehlo.reshape %15 : (tensor<256xf32>) -> tensor<8x32xf32>
    %17 = stablehlo.dot_general %14, %arg4, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x256xf32>) -> tensor<256xf32>
    %18 = stablehlo.reshape %17 : (tensor<256xf32>) -> tensor<1x1x8x32xf32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %19 = stablehlo.compare LT, %arg15, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %20 = stablehlo.convert %arg15 : tensor<i32>
    %c_3 = stablehlo.constant dense<2048> : tensor<i32>
    %21 = stablehlo.add %20, %c_3 : tensor<i32>
    %22 = stablehlo.select %19, %21, %arg15 : tensor<i1>, tensor<i32>
    %c_4 = stablehlo.constant dense<0> : tensor<i32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %23 = stablehlo.dynamic_update_slice %arg17, %18, %c_4, %22, %c_5, %c_6 : (tensor<2x2048x8x32xf32>, tensor<1x1x8x32xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x2048x8x32xf32>
    %24 = stablehlo.dot_general %14, %arg5, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x256xf32>) -> tensor<256xf32>
    %25 = stablehlo.reshape %24 : (tensor<256xf32>) -> tensor<1x1x8x32xf32>
    %c_7 = stablehlo.constant dense<0> : tensor<i32>
    %26 = stablehlo.compare LT, %arg15, %c_7, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %27 = stablehlo.convert %arg15 : tensor<i32>
    %c_8 = stablehlo.constant dense<2048> : tensor<i32>
    %28 = stablehlo.add %27, %c_8 : tensor<i32>
    %29 = stablehlo.select %26, %28, %arg15 : tensor<i1>, tensor<i32>
    %c_9 = stablehlo.constant dense<0> : tensor<i32>
    %c_10 = stablehlo.constant dense<0> : tensor<i32>
    %c_11 = stablehlo.constant dense<0> : tensor<i32>
    %30 = stablehlo.dynamic_update_slice %arg18, %25, %c_9, %29, %c_10, %c_11 : (tensor<2x2048x8x32xf32>, tensor<1x1x8x32xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x2048x8x32xf32>
    %31 = stablehlo.slice %23 [0:1, 0:2048, 0:8, 0:32] : (tensor<2x2048x8x32xf32>) -> tensor<1x2048x8x32xf32>
    %32 = stablehlo.reshape %31 : (tensor<1x2048x8x32xf32>) -> tensor<2048x8x32xf32>
    %33 = stablehlo.dot_general %16, %32, batching_dims = [0] x [1], contracting_dims = [1] x [2], precision = [DEFAULT, DEFAULT] : (tensor<8x32xf32>, tensor<2048x8x32xf32>) -> tensor<8x2048xf32>
    %cst_12 = stablehlo.constant dense<5.65685415> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<8x2048xf32>
    %35 = stablehlo.divide %33, %34 : tensor<8x2048xf32>
    %36 = stablehlo.iota dim = 0 : tensor<2048xi32>
    %37 = stablehlo.convert %arg15 : tensor<i32>
    %38 = stablehlo.broadcast_in_dim %37, dims = [] : (tensor<i32>) -> tensor<2048xi32>
    %39 = stablehlo.compare LE, %36, %38, SIGNED : (tensor<2048xi32>, tensor<2048xi32>) -> tensor<2048xi1>
    %cst_13 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %40 = call @_where(%39, %35, %cst_13) : (tensor<2048xi1>, tensor<8x2048xf32>, tensor<f32>) -> tensor<8x2048xf32>
    %cst_14 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %41 = stablehlo.reduce(%40 init: %cst_14) applies stablehlo.maximum across dimensions = [1] : (tensor<8x2048xf32>, tensor<f32>) -> tensor<8xf32>
    %cst_15 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %42 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<8xf32>
    %43 = stablehlo.maximum %42, %41 : tensor<8xf32>
    %44 = stablehlo.broadcast_in_dim %43, dims = [0] : (tensor<8xf32>) -> tensor<8x1xf32>
    %45 = stablehlo.broadcast_in_dim %44, dims = [0, 1] : (tensor<8x1xf32>) -> tensor<8x2048xf32>
    %46 = stablehlo.subtract %40, %45 : tensor<8x2048xf32>
    %47 = stablehlo.exponential %46 : tensor<8x2048xf32>
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %48 = stablehlo.reduce(%47 init: %cst_16) applies stablehlo.add across dimensions = [1] : (tensor<8x2048xf32>, tensor<f32>) -> tensor<8xf32>
    %49 = stablehlo.broadcast_in_dim %48, dims = [0] : (tensor<8xf32>) -> tensor<8x1xf32>
    %50 = stablehlo.broadcast_in_dim %49, dims = [0, 1] : (tensor<8x1xf32>) -> tensor<8x2048xf32>
    %51 = stablehlo.divide %47, %50 : tensor<8x2048xf32>
    %52 = stablehlo.slice %30 [0:1, 0:2048, 0:8, 0:32] : (tensor<2x2048x8x32xf32>) -> tensor<1x2048x8x32xf32>
    %53 = stablehlo.reshape %52 : (tensor<1x2048x8x32xf32>) -> tensor<2048x8x32xf32>
    %54 = stablehlo.dot_general %51, %53, batching_dims = [0] x [1], contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x2048xf32>, tensor<2048x8x32xf32>) -> tensor<8x32xf32>
    %55 = stablehlo.reshape %54 : (tensor<8x32xf32>) -> tensor<256xf32>
    %56 = stablehlo.dot_general %55, %arg6, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x256xf32>) -> tensor<256xf32>
    %57 = stablehlo.add %4, %56 : tensor<256xf32>
    %58 = stablehlo.slice %arg2 [1:2, 0:256] : (tensor<5x256xf32>) -> tensor<1x256xf32>
    %59 = stablehlo.reshape %58 : (tensor<1x256xf32>) -> tensor<256xf32>
    %60 = stablehlo.multiply %57, %57 : tensor<256xf32>
    %cst_17 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %61 = stablehlo.reduce(%60 init: %cst_17) applies stablehlo.add across dimensions = [0] : (tensor<256xf32>, tensor<f32>) -> tensor<f32>
    %cst_18 = stablehlo.constant dense<2.560000e+02> : tensor<f32>
    %62 = stablehlo.divide %61, %cst_18 : tensor<f32>
    %cst_19 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %63 = stablehlo.add %62, %cst_19 : tensor<f32>
    %64 = stablehlo.rsqrt %63 : tensor<f32>
    %65 = stablehlo.broadcast_in_dim %64, dims = [] : (tensor<f32>) -> tensor<256xf32>
    %66 = stablehlo.multiply %57, %65 : tensor<256xf32>
    %67 = stablehlo.multiply %66, %59 : tensor<256xf32>
    %68 = stablehlo.dot_general %67, %arg7, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x512xf32>) -> tensor<512xf32>
    %69 = stablehlo.multiply %68, %68 : tensor<512xf32>
    %70 = stablehlo.multiply %69, %68 : tensor<512xf32>
    %cst_20 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %71 = stablehlo.broadcast_in_dim %cst_20, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %72 = stablehlo.multiply %71, %70 : tensor<512xf32>
    %73 = stablehlo.add %68, %72 : tensor<512xf32>
    %cst_21 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %74 = stablehlo.broadcast_in_dim %cst_21, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %75 = stablehlo.multiply %74, %73 : tensor<512xf32>
    %76 = stablehlo.tanh %75 : tensor<512xf32>
    %cst_22 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %77 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %78 = stablehlo.add %77, %76 : tensor<512xf32>
    %cst_23 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %79 = stablehlo.broadcast_in_dim %cst_23, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %80 = stablehlo.multiply %79, %78 : tensor<512xf32>
    %81 = stablehlo.multiply %68, %80 : tensor<512xf32>
    %82 = stablehlo.dot_general %81, %arg8, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<512xf32>, tensor<512x256xf32>) -> tensor<256xf32>
    %83 = stablehlo.add %57, %82 : tensor<256xf32>
    %84 = stablehlo.slice %arg2 [2:3, 0:256] : (tensor<5x256xf32>) -> tensor<1x256xf32>
    %85 = stablehlo.reshape %84 : (tensor<1x256xf32>) -> tensor<256xf32>
    %86 = stablehlo.multiply %83, %83 : tensor<256xf32>
    %cst_24 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %87 = stablehlo.reduce(%86 init: %cst_24) applies stablehlo.add across dimensions = [0] : (tensor<256xf32>, tensor<f32>) -> tensor<f32>
    %cst_25 = stablehlo.constant dense<2.560000e+02> : tensor<f32>
    %88 = stablehlo.divide %87, %cst_25 : tensor<f32>
    %cst_26 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %89 = stablehlo.add %88, %cst_26 : tensor<f32>
    %90 = stablehlo.rsqrt %89 : tensor<f32>
    %91 = stablehlo.broadcast_in_dim %90, dims = [] : (tensor<f32>) -> tensor<256xf32>
    %92 = stablehlo.multiply %83, %91 : tensor<256xf32>
    %93 = stablehlo.multiply %92, %85 : tensor<256xf32>
    %94 = stablehlo.dot_general %93, %arg9, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x256xf32>) -> tensor<256xf32>
    %95 = stablehlo.reshape %94 : (tensor<256xf32>) -> tensor<8x32xf32>
    %96 = stablehlo.dot_general %93, %arg10, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x256xf32>) -> tensor<256xf32>
    %97 = stablehlo.reshape %96 : (tensor<256xf32>) -> tensor<1x1x8x32xf32>
    %c_27 = stablehlo.constant dense<0> : tensor<i32>
    %98 = stablehlo.compare LT, %arg15, %c_27, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %99 = stablehlo.convert %arg15 : tensor<i32>
    %c_28 = stablehlo.constant dense<2048> : tensor<i32>
    %100 = stablehlo.add %99, %c_28 : tensor<i32>
    %101 = stablehlo.select %98, %100, %arg15 : tensor<i1>, tensor<i32>
    %c_29 = stablehlo.constant dense<1> : tensor<i32>
    %c_30 = stablehlo.constant dense<0> : tensor<i32>
    %c_31 = stablehlo.constant dense<0> : tensor<i32>
    %102 = stablehlo.dynamic_update_slice %23, %97, %c_29, %101, %c_30, %c_31 : (tensor<2x2048x8x32xf32>, tensor<1x1x8x32xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x2048x8x32xf32>
    %103 = stablehlo.dot_general %93, %arg11, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x256xf32>) -> tensor<256xf32>
    %104 = stablehlo.reshape %103 : (tensor<256xf32>) -> tensor<1x1x8x32xf32>
    %c_32 = stablehlo.constant dense<0> : tensor<i32>
    %105 = stablehlo.compare LT, %arg15, %c_32, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %106 = stablehlo.convert %arg15 : tensor<i32>
    %c_33 = stablehlo.constant dense<2048> : tensor<i32>
    %107 = stablehlo.add %106, %c_33 : tensor<i32>
    %108 = stablehlo.select %105, %107, %arg15 : tensor<i1>, tensor<i32>
    %c_34 = stablehlo.constant dense<1> : tensor<i32>
    %c_35 = stablehlo.constant dense<0> : tensor<i32>
    %c_36 = stablehlo.constant dense<0> : tensor<i32>
    %109 = stablehlo.dynamic_update_slice %30, %104, %c_34, %108, %c_35, %c_36 : (tensor<2x2048x8x32xf32>, tensor<1x1x8x32xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x2048x8x32xf32>
    %110 = stablehlo.slice %102 [1:2, 0:2048, 0:8, 0:32] : (tensor<2x2048x8x32xf32>) -> tensor<1x2048x8x32xf32>
    %111 = stablehlo.reshape %110 : (tensor<1x2048x8x32xf32>) -> tensor<2048x8x32xf32>
    %112 = stablehlo.dot_general %95, %111, batching_dims = [0] x [1], contracting_dims = [1] x [2], precision = [DEFAULT, DEFAULT] : (tensor<8x32xf32>, tensor<2048x8x32xf32>) -> tensor<8x2048xf32>
    %cst_37 = stablehlo.constant dense<5.65685415> : tensor<f32>
    %113 = stablehlo.broadcast_in_dim %cst_37, dims = [] : (tensor<f32>) -> tensor<8x2048xf32>
    %114 = stablehlo.divide %112, %113 : tensor<8x2048xf32>
    %115 = stablehlo.iota dim = 0 : tensor<2048xi32>
    %116 = stablehlo.convert %arg15 : tensor<i32>
    %117 = stablehlo.broadcast_in_dim %116, dims = [] : (tensor<i32>) -> tensor<2048xi32>
    %118 = stablehlo.compare LE, %115, %117, SIGNED : (tensor<2048xi32>, tensor<2048xi32>) -> tensor<2048xi1>
    %cst_38 = stablehlo.constant dense<-1.000000e+09> : tensor<f32>
    %119 = call @_where(%118, %114, %cst_38) : (tensor<2048xi1>, tensor<8x2048xf32>, tensor<f32>) -> tensor<8x2048xf32>
    %cst_39 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %120 = stablehlo.reduce(%119 init: %cst_39) applies stablehlo.maximum across dimensions = [1] : (tensor<8x2048xf32>, tensor<f32>) -> tensor<8xf32>
    %cst_40 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %121 = stablehlo.broadcast_in_dim %cst_40, dims = [] : (tensor<f32>) -> tensor<8xf32>
    %122 = stablehlo.maximum %121, %120 : tensor<8xf32>
    %123 = stablehlo.broadcast_in_dim %122, dims = [0] : (tensor<8xf32>) -> tensor<8x1xf32>
    %124 = stablehlo.broadcast_in_dim %123, dims = [0, 1] : (tensor<8x1xf32>) -> tensor<8x2048xf32>
    %125 = stablehlo.subtract %119, %124 : tensor<8x2048xf32>
    %126 = stablehlo.exponential %125 : tensor<8x2048xf32>
    %cst_41 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %127 = stablehlo.reduce(%126 init: %cst_41) applies stablehlo.add across dimensions = [1] : (tensor<8x2048xf32>, tensor<f32>) -> tensor<8xf32>
    %128 = stablehlo.broadcast_in_dim %127, dims = [0] : (tensor<8xf32>) -> tensor<8x1xf32>
    %129 = stablehlo.broadcast_in_dim %128, dims = [0, 1] : (tensor<8x1xf32>) -> tensor<8x2048xf32>
    %130 = stablehlo.divide %126, %129 : tensor<8x2048xf32>
    %131 = stablehlo.slice %109 [1:2, 0:2048, 0:8, 0:32] : (tensor<2x2048x8x32xf32>) -> tensor<1x2048x8x32xf32>
    %132 = stablehlo.reshape %131 : (tensor<1x2048x8x32xf32>) -> tensor<2048x8x32xf32>
    %133 = stablehlo.dot_general %130, %132, batching_dims = [0] x [1], contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x2048xf32>, tensor<2048x8x32xf32>) -> tensor<8x32xf32>
    %134 = stablehlo.reshape %133 : (tensor<8x32xf32>) -> tensor<256xf32>
    %135 = stablehlo.dot_general %134, %arg12, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x256xf32>) -> tensor<256xf32>
    %136 = stablehlo.add %83, %135 : tensor<256xf32>
    %137 = stablehlo.slice %arg2 [3:4, 0:256] : (tensor<5x256xf32>) -> tensor<1x256xf32>
    %138 = stablehlo.reshape %137 : (tensor<1x256xf32>) -> tensor<256xf32>
    %139 = stablehlo.multiply %136, %136 : tensor<256xf32>
    %cst_42 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %140 = stablehlo.reduce(%139 init: %cst_42) applies stablehlo.add across dimensions = [0] : (tensor<256xf32>, tensor<f32>) -> tensor<f32>
    %cst_43 = stablehlo.constant dense<2.560000e+02> : tensor<f32>
    %141 = stablehlo.divide %140, %cst_43 : tensor<f32>
    %cst_44 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %142 = stablehlo.add %141, %cst_44 : tensor<f32>
    %143 = stablehlo.rsqrt %142 : tensor<f32>
    %144 = stablehlo.broadcast_in_dim %143, dims = [] : (tensor<f32>) -> tensor<256xf32>
    %145 = stablehlo.multiply %136, %144 : tensor<256xf32>
    %146 = stablehlo.multiply %145, %138 : tensor<256xf32>
    %147 = stablehlo.dot_general %146, %arg13, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<256xf32>, tensor<256x512xf32>) -> tensor<512xf32>
    %148 = stablehlo.multiply %147, %147 : tensor<512xf32>
    %149 = stablehlo.multiply %148, %147 : tensor<512xf32>
    %cst_45 = stablehlo.constant dense<4.471500e-02> : tensor<f32>
    %150 = stablehlo.broadcast_in_dim %cst_45, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %151 = stablehlo.multiply %150, %149 : tensor<512xf32>
    %152 = stablehlo.add %147, %151 : tensor<512xf32>
    %cst_46 = stablehlo.constant dense<0.797884583> : tensor<f32>
    %153 = stablehlo.broadcast_in_dim %cst_46, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %154 = stablehlo.multiply %153, %152 : tensor<512xf32>
    %155 = stablehlo.tanh %154 : tensor<512xf32>
    %cst_47 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %156 = stablehlo.broadcast_in_dim %cst_47, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %157 = stablehlo.add %156, %155 : tensor<512xf32>
    %cst_48 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %158 = stablehlo.broadcast_in_dim %cst_48, dims = [] : (tensor<f32>) -> tensor<512xf32>
    %159 = stablehlo.multiply %158, %157 : tensor<512xf32>
    %160 = stablehlo.multiply %147, %159 : tensor<512xf32>
    %161 = stablehlo.dot_general %160, %arg14, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<512xf32>, tensor<512x256xf32>) -> tensor<256xf32>
    %162 = stablehlo.add %136, %161 : tensor<256xf32>
    %163 = stablehlo.slice %arg2 [4:5, 0:256] : (tensor<5x256xf32>) -> tensor<1x256xf32>
    %164 = stablehlo.reshape %163 : (tensor<1x256xf32>) -> tensor<256xf32>
    %165 = stablehlo.multiply %162, %162 : tensor<256xf32>
    %cst_49 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %166 = stablehlo.reduce(%165 init: %cst_49) applies stablehlo.add across dimensions = [0] : (tensor<256xf32>, tensor<f32>) -> tensor<f32>
    %cst_50 = stablehlo.constant dense<2.560000e+02> : tensor<f32>
    %167 = stablehlo.divide %166, %cst_50 : tensor<f32>
    %cst_51 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %168 = stablehlo.add %167, %cst_51 : tensor<f32>
    %169 = stablehlo.rsqrt %168 : tensor<f32>
    %170 = stablehlo.broadcast_in_dim %169, dims = [] : (tensor<f32>) -> tensor<256xf32>
    %171 = stablehlo.multiply %162, %170 : tensor<256xf32>
    %172 = stablehlo.multiply %171, %164 : tensor<256xf32>
    %173 = stablehlo.dot_general %arg0, %172, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<512x256xf32>, tensor<256xf32>) -> tensor<512xf32>
    %174 = call @argmax(%173) : (tensor<512xf32>) -> tensor<i32>
    %c_52 = stablehlo.constant dense<1> : tensor<i32>
    %175 = stablehlo.add %arg15, %c_52 : tensor<i32>
    %176 = call @dynamic_update_index_in_dim(%arg16, %174, %175) : (tensor<2048xi32>, tensor<i32>, tensor<i32>) -> tensor<2048xi32>
    return %0, %176, %102, %109, %173 : tensor<i32>, tensor<2048xi32>, tensor<2x2048x8x32xf32>, tensor<2x2048x8x32xf32>, tensor<512xf32>
  }
  func.func private @dynamic_index_in_dim(%arg0: tensor<2048xi32>, %arg1: tensor<i32>) -> tensor<i32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.compare LT, %arg1, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %1 = stablehlo.convert %arg1 : tensor<i32>
    %c_0 = stablehlo.constant dense<2048> : tensor<i32>
    %2 = stablehlo.add %1, %c_0 : tensor<i32>
    %3 = stablehlo.select %0, %2, %arg1 : tensor<i1>, tensor<i32>
    %4 = stablehlo.dynamic_slice %arg0, %3, sizes = [1] : (tensor<2048xi32>, tensor<i32>) -> tensor<1xi32>
    %5 = stablehlo.reshape %4 : (tensor<1xi32>) -> tensor<i32>
    return %5 : tensor<i32>
  }
  func.func private @dynamic_index_in_dim_0(%arg0: tensor<512x256xf32>, %arg1: tensor<i32>) -> tensor<256xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.compare LT, %arg1, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<512> : tensor<i32>
    %1 = stablehlo.add %arg1, %c_0 : tensor<i32>
    %2 = stablehlo.select %0, %1, %arg1 : tensor<i1>, tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %3 = stablehlo.dynamic_slice %arg0, %2, %c_1, sizes = [1, 256] : (tensor<512x256xf32>, tensor<i32>, tensor<i32>) -> tensor<1x256xf32>
    %4 = stablehlo.reshape %3 : (tensor<1x256xf32>) -> tensor<256xf32>
    return %4 : tensor<256xf32>
  }
  func.func private @dynamic_index_in_dim_1(%arg0: tensor<2048x256xf32>, %arg1: tensor<i32>) -> tensor<256xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.compare LT, %arg1, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %1 = stablehlo.convert %arg1 : tensor<i32>
    %c_0 = stablehlo.constant dense<2048> : tensor<i32>
    %2 = stablehlo.add %1, %c_0 : tensor<i32>
    %3 = stablehlo.select %0, %2, %arg1 : tensor<i1>, tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %4 = stablehlo.dynamic_slice %arg0, %3, %c_1, sizes = [1, 256] : (tensor<2048x256xf32>, tensor<i32>, tensor<i32>) -> tensor<1x256xf32>
    %5 = stablehlo.reshape %4 : (tensor<1x256xf32>) -> tensor<256xf32>
    return %5 : tensor<256xf32>
  }
  func.func private @_where(%arg0: tensor<2048xi1>, %arg1: tensor<8x2048xf32>, %arg2: tensor<f32>) -> tensor<8x2048xf32> {
    %0 = stablehlo.convert %arg2 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<2048xi1>) -> tensor<8x2048xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<8x2048xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<8x2048xi1>, tensor<8x2048xf32>
    return %3 : tensor<8x2048xf32>
  }
  func.func private @argmax(%arg0: tensor<512xf32>) -> tensor<i32> {
    %0 = stablehlo.iota dim = 0 : tensor<512xi32>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [0] : (tensor<512xf32>, tensor<512xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
     reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
      %2 = stablehlo.compare GT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
      stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
    }
    return %1#1 : tensor<i32>
  }
  func.func private @dynamic_update_index_in_dim(%arg0: tensor<2048xi32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<2048xi32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare LT, %arg2, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %2 = stablehlo.convert %arg2 : tensor<i32>
    %c_0 = stablehlo.constant dense<2048> : tensor<i32>
    %3 = stablehlo.add %2, %c_0 : tensor<i32>
    %4 = stablehlo.select %1, %3, %arg2 : tensor<i1>, tensor<i32>
    %5 = stablehlo.dynamic_update_slice %arg0, %0, %4 : (tensor<2048xi32>, tensor<1xi32>, tensor<i32>) -> tensor<2048xi32>
    return %5 : tensor<2048xi32>
  }
}
