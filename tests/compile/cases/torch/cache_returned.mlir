// A functional cache, compiled with --donate 0:  new = cache.index_put((pos,), row); return new.sum(0), new
// DONATED: [0]
// MAX-COPIED-BYTES: 0
// PEER: IREE overwrites the argument unasked

module @module {
  func.func @main(%arg0: !torch.vtensor<[1024,256],f32>, %arg1: !torch.vtensor<[1],si64>, %arg2: !torch.vtensor<[1,256],f32>) -> (!torch.vtensor<[256],f32>, !torch.vtensor<[1024,256],f32>) attributes {torch.assume_strict_symbolic_shapes} {
    %0 = torch.prim.ListConstruct %arg1 : (!torch.vtensor<[1],si64>) -> !torch.list<optional<vtensor>>
    %false = torch.constant.bool false
    %1 = torch.aten.index_put %arg0, %0, %arg2, %false : !torch.vtensor<[1024,256],f32>, !torch.list<optional<vtensor>>, !torch.vtensor<[1,256],f32>, !torch.bool -> !torch.vtensor<[1024,256],f32>
    %int0 = torch.constant.int 0
    %2 = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
    %false_0 = torch.constant.bool false
    %none = torch.constant.none
    %3 = torch.aten.sum.dim_IntList %1, %2, %false_0, %none : !torch.vtensor<[1024,256],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[256],f32>
    return %3, %1 : !torch.vtensor<[256],f32>, !torch.vtensor<[1024,256],f32>
  }
}
