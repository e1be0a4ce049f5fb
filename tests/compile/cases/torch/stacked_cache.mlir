// One buffer for the caches of all layers:  self.kv[1][:, -1:] = row; return self.kv[1].sum(1)
// MAX-COPIED-BYTES: 4096
// PEER: IREE: correct, and copies 4 MiB to change 2 KiB

module @module {
  util.global private mutable @state = dense<1.0> : tensor<2x8x1024x64xf32>
  func.func @main(%arg0: !torch.vtensor<[8,1,64],f32>) -> !torch.vtensor<[8,64],f32> attributes {torch.assume_strict_symbolic_shapes} {
    %state = util.global.load @state : tensor<2x8x1024x64xf32>
    %0 = torch_c.from_builtin_tensor %state : tensor<2x8x1024x64xf32> -> !torch.vtensor<[2,8,1024,64],f32>
    %int0 = torch.constant.int 0
    %int1 = torch.constant.int 1
    %1 = torch.aten.select.int %0, %int0, %int1 : !torch.vtensor<[2,8,1024,64],f32>, !torch.int, !torch.int -> !torch.vtensor<[8,1024,64],f32>
    %int1_0 = torch.constant.int 1
    %int-1 = torch.constant.int -1
    %int9223372036854775807 = torch.constant.int 9223372036854775807
    %int1_1 = torch.constant.int 1
    %2 = torch.aten.slice.Tensor %1, %int1_0, %int-1, %int9223372036854775807, %int1_1 : !torch.vtensor<[8,1024,64],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[8,1,64],f32>
    %false = torch.constant.bool false
    %3 = torch.aten.copy %2, %arg0, %false : !torch.vtensor<[8,1,64],f32>, !torch.vtensor<[8,1,64],f32>, !torch.bool -> !torch.vtensor<[8,1,64],f32>
    %int0_2 = torch.constant.int 0
    %int1_3 = torch.constant.int 1
    %4 = torch.aten.select.int %0, %int0_2, %int1_3 : !torch.vtensor<[2,8,1024,64],f32>, !torch.int, !torch.int -> !torch.vtensor<[8,1024,64],f32>
    %int1_4 = torch.constant.int 1
    %int-1_5 = torch.constant.int -1
    %int9223372036854775807_6 = torch.constant.int 9223372036854775807
    %int1_7 = torch.constant.int 1
    %5 = torch.aten.slice_scatter %4, %3, %int1_4, %int-1_5, %int9223372036854775807_6, %int1_7 : !torch.vtensor<[8,1024,64],f32>, !torch.vtensor<[8,1,64],f32>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[8,1024,64],f32>
    %int0_8 = torch.constant.int 0
    %int1_9 = torch.constant.int 1
    %6 = torch.aten.select_scatter %0, %5, %int0_8, %int1_9 : !torch.vtensor<[2,8,1024,64],f32>, !torch.vtensor<[8,1024,64],f32>, !torch.int, !torch.int -> !torch.vtensor<[2,8,1024,64],f32>
    %7 = torch_c.to_builtin_tensor %6 : !torch.vtensor<[2,8,1024,64],f32> -> tensor<2x8x1024x64xf32>
    util.global.store %7, @state : tensor<2x8x1024x64xf32>
    %int0_10 = torch.constant.int 0
    %int1_11 = torch.constant.int 1
    %8 = torch.aten.select.int %6, %int0_10, %int1_11 : !torch.vtensor<[2,8,1024,64],f32>, !torch.int, !torch.int -> !torch.vtensor<[8,1024,64],f32>
    %int1_12 = torch.constant.int 1
    %9 = torch.prim.ListConstruct %int1_12 : (!torch.int) -> !torch.list<int>
    %false_13 = torch.constant.bool false
    %none = torch.constant.none
    %10 = torch.aten.sum.dim_IntList %8, %9, %false_13, %none : !torch.vtensor<[8,1024,64],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[8,64],f32>
    return %10 : !torch.vtensor<[8,64],f32>
  }
}
