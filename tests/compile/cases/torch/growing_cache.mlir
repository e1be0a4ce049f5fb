// A cache that grows by torch.cat, with attention over it.
// PEER: IREE copies the whole cache for each token, in slow_memcpy dispatches

module @module {
  func.func @main(%arg0: !torch.vtensor<[1,8,?,64],f32>, %arg1: !torch.vtensor<[1,8,1,64],f32>) -> (!torch.vtensor<[1,8,1,64],f32>, !torch.vtensor<[1,8,?,64],f32>) attributes {torch.assume_strict_symbolic_shapes} {
    %0 = torch.prim.ListConstruct %arg0, %arg1 : (!torch.vtensor<[1,8,?,64],f32>, !torch.vtensor<[1,8,1,64],f32>) -> !torch.list<vtensor>
    %int2 = torch.constant.int 2
    %1 = torch.aten.cat %0, %int2 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[1,8,?,64],f32>
    %int-2 = torch.constant.int -2
    %int-1 = torch.constant.int -1
    %2 = torch.aten.transpose.int %1, %int-2, %int-1 : !torch.vtensor<[1,8,?,64],f32>, !torch.int, !torch.int -> !torch.vtensor<[1,8,64,?],f32>
    %3 = torch.aten.matmul %arg1, %2 : !torch.vtensor<[1,8,1,64],f32>, !torch.vtensor<[1,8,64,?],f32> -> !torch.vtensor<[1,8,1,?],f32>
    %int-1_0 = torch.constant.int -1
    %none = torch.constant.none
    %4 = torch.aten.softmax.int %3, %int-1_0, %none : !torch.vtensor<[1,8,1,?],f32>, !torch.int, !torch.none -> !torch.vtensor<[1,8,1,?],f32>
    %5 = torch.aten.matmul %4, %1 : !torch.vtensor<[1,8,1,?],f32>, !torch.vtensor<[1,8,?,64],f32> -> !torch.vtensor<[1,8,1,64],f32>
    return %5, %1 : !torch.vtensor<[1,8,1,64],f32>, !torch.vtensor<[1,8,?,64],f32>
  }
}
