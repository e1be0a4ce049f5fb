// An optimiser step on a weight that is an argument:  w.sub_(0.1 * g); return g.sum()
// MAX-COPIED-BYTES: 0
// MAX-PEAK-BYTES: 8500000
// PEER: IREE: correct

module @module {
  func.func @main(%arg0: !torch.tensor<[1024,1024],f32>, %arg1: !torch.vtensor<[1024,1024],f32>) -> !torch.vtensor<[],f32> attributes {torch.assume_strict_symbolic_shapes} {
    %0 = torch.copy.to_vtensor %arg0 : !torch.vtensor<[1024,1024],f32>
    %float1.000000e-01 = torch.constant.float 1.000000e-01
    %1 = torch.aten.mul.Scalar %arg1, %float1.000000e-01 : !torch.vtensor<[1024,1024],f32>, !torch.float -> !torch.vtensor<[1024,1024],f32>
    %int1 = torch.constant.int 1
    %2 = torch.aten.sub.Tensor %0, %1, %int1 : !torch.vtensor<[1024,1024],f32>, !torch.vtensor<[1024,1024],f32>, !torch.int -> !torch.vtensor<[1024,1024],f32>
    torch.overwrite.tensor.contents %2 overwrites %arg0 : !torch.vtensor<[1024,1024],f32>, !torch.tensor<[1024,1024],f32>
    %none = torch.constant.none
    %3 = torch.aten.sum %arg1, %none : !torch.vtensor<[1024,1024],f32>, !torch.none -> !torch.vtensor<[],f32>
    return %3 : !torch.vtensor<[],f32>
  }
}
