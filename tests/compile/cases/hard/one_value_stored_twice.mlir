// One result of a kernel goes to two bindings, each of which could overwrite an input.
#id = affine_map<(i) -> (i)>
util.func public @main(%a: tensor<2048xi32> {iree.abi.output = 0 : index}, %b: tensor<2048xi32> {iree.abi.output = 1 : index}) -> (tensor<2048xi32>, tensor<2048xi32>) {
  %r:2 = flow.dispatch.workgroups(%a, %b) : (tensor<2048xi32>, tensor<2048xi32>) -> (tensor<2048xi32>, tensor<2048xi32>) =
      (%x: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2048xi32>>, %y: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2048xi32>>,
       %p: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2048xi32>>, %q: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2048xi32>>) {
    %u = iree_tensor_ext.dispatch.tensor.load %x, offsets = [0], sizes = [2048], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2048xi32>> -> tensor<2048xi32>
    %v = iree_tensor_ext.dispatch.tensor.load %y, offsets = [0], sizes = [2048], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2048xi32>> -> tensor<2048xi32>
    %e = tensor.empty() : tensor<2048xi32>
    %d = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]} ins(%u, %v : tensor<2048xi32>, tensor<2048xi32>) outs(%e : tensor<2048xi32>) {
    ^bb0(%i: i32, %j: i32, %o: i32):
      %s = arith.subi %i, %j : i32
      linalg.yield %s : i32
    } -> tensor<2048xi32>
    iree_tensor_ext.dispatch.tensor.store %d, %p, offsets = [0], sizes = [2048], strides = [1] : tensor<2048xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2048xi32>>
    iree_tensor_ext.dispatch.tensor.store %d, %q, offsets = [0], sizes = [2048], strides = [1] : tensor<2048xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2048xi32>>
    flow.return
  } count() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    flow.return %x, %y, %z : index, index, index
  }
  util.return %r#0, %r#1 : tensor<2048xi32>, tensor<2048xi32>
}
