// Programs for the causes that only tensors have.
// CAUSES: layout
func.func @main(%t: tensor<4x4xf32> {bufferization.writable = true}) -> tensor<4xf32> {
  %block = tensor.extract_slice %t[0, 0] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2x2xf32>
  %flat = tensor.collapse_shape %block [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %e = tensor.empty() : tensor<4xf32>
  %r = linalg.copy ins(%flat : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
// -----
// CAUSES: requested
func.func @main(%t: tensor<4xf32>) -> tensor<4xf32> {
  %r = bufferization.alloc_tensor() copy(%t) : tensor<4xf32>
  return %r : tensor<4xf32>
}
// -----
// CAUSES: memref_may_change
func.func @main(%m: memref<4xf32>, %x: f32, %i: index) -> f32 {
  %t = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
  memref.store %x, %m[%i] : memref<4xf32>
  %r = tensor.extract %t[%i] : tensor<4xf32>
  return %r : f32
}
// -----
// CAUSES: memref_owned
func.func @main(%m: memref<4xf32>, %x: f32, %i: index, %j: index) -> f32 {
  %t = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  %r = tensor.extract %u[%j] : tensor<4xf32>
  return %r : f32
}
// -----
// CAUSES: loop later_use
func.func @main(%t: tensor<4xf32> {bufferization.writable = true}, %x: f32, %j: index) -> tensor<4xf32> {
  %r = scf.forall (%i) in (4) shared_outs(%all = %t) -> (tensor<4xf32>) {
    %u = tensor.insert %x into %all[%j] : tensor<4xf32>
    %y = tensor.extract %u[%i] : tensor<4xf32>
    %one = tensor.from_elements %y : tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %all[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  return %r : tensor<4xf32>
}
// -----
// CAUSES: slice_conflict
func.func @main(%t: tensor<8xf32> {bufferization.writable = true}, %x: f32, %i: index) -> tensor<8xf32> {
  %s = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %u = tensor.insert %x into %s[%i] : tensor<4xf32>
  %y = tensor.extract %u[%i] : tensor<4xf32>
  %v = tensor.insert %y into %t[%i] : tensor<8xf32>
  %r = tensor.insert_slice %u into %v[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}
// -----
// CAUSES: slice_not_returned
func.func @main(%t: tensor<8xf32> {bufferization.writable = true}, %x: f32, %i: index, %j: index) -> (tensor<8xf32>, f32) {
  %s = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %u = tensor.insert %x into %s[%i] : tensor<4xf32>
  %y = tensor.extract %u[%j] : tensor<4xf32>
  %other = tensor.splat %y : tensor<4xf32>
  %r = tensor.insert_slice %other into %t[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %r, %y : tensor<8xf32>, f32
}
// -----
// CAUSES: source_overwritten
func.func @main(%t: tensor<4xf32> {bufferization.writable = true}) -> tensor<4xf32> {
  %head = tensor.extract_slice %t[0] [3] [1] : tensor<4xf32> to tensor<3xf32>
  %r = tensor.insert_slice %head into %t[1] [3] [1] : tensor<3xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}
// -----
// CAUSES: layout layout
func.func @main(%x: f32) -> (tensor<2xf32>, tensor<2xf32>) {
  %t = tensor.from_elements %x, %x, %x, %x : tensor<4xf32>
  %u = tensor.from_elements %x, %x, %x, %x : tensor<4xf32>
  %s = tensor.extract_slice %t[0] [2] [2] : tensor<4xf32> to tensor<2xf32>
  %v = tensor.extract_slice %u[1] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return %s, %v : tensor<2xf32>, tensor<2xf32>
}
// -----
// CAUSES: outlives_owner
func.func @main(%x: f32, %c: i1, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.from_elements %x, %x : tensor<2xf32>
  %b = tensor.from_elements %x, %x : tensor<2xf32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %a, %q = %b) -> (tensor<2xf32>, tensor<2xf32>) {
    %y = tensor.extract %p[%c0] : tensor<2xf32>
    %z = tensor.extract %q[%c1] : tensor<2xf32>
    %new = tensor.from_elements %z, %y : tensor<2xf32>
    %either = arith.select %c, %new, %q : tensor<2xf32>
    scf.yield %new, %either : tensor<2xf32>, tensor<2xf32>
  }
  %last = tensor.extract %r#1[%c0] : tensor<2xf32>
  return %last : f32
}
