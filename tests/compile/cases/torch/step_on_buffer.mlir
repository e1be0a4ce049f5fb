// An optimiser step on a module's buffer, which needs no new storage:  self.w.sub_(0.1 * g); return g.sum()
// MAX-COPIED-BYTES: 0
// MAX-PEAK-BYTES: 8500000
// PEER: IREE: correct; each call allocates a new w, so the peak is 12 MiB where 8 would do

module @module {
  util.global private mutable @state = dense<1.0> : tensor<1024x1024xf32>
  func.func @main(%arg0: !torch.vtensor<[1024,1024],f32>) -> !torch.vtensor<[],f32> attributes {torch.assume_strict_symbolic_shapes} {
    %float1.000000e-01 = torch.constant.float 1.000000e-01
    %0 = torch.aten.mul.Scalar %arg0, %float1.000000e-01 : !torch.vtensor<[1024,1024],f32>, !torch.float -> !torch.vtensor<[1024,1024],f32>
    %state = util.global.load @state : tensor<1024x1024xf32>
    %1 = torch_c.from_builtin_tensor %state : tensor<1024x1024xf32> -> !torch.vtensor<[1024,1024],f32>
    %int1 = torch.constant.int 1
    %2 = torch.aten.sub.Tensor %1, %0, %int1 : !torch.vtensor<[1024,1024],f32>, !torch.vtensor<[1024,1024],f32>, !torch.int -> !torch.vtensor<[1024,1024],f32>
    %3 = torch_c.to_builtin_tensor %2 : !torch.vtensor<[1024,1024],f32> -> tensor<1024x1024xf32>
    util.global.store %3, @state : tensor<1024x1024xf32>
    %none = torch.constant.none
    %4 = torch.aten.sum %arg0, %none : !torch.vtensor<[1024,1024],f32>, !torch.none -> !torch.vtensor<[],f32>
    return %4 : !torch.vtensor<[],f32>
  }
}
