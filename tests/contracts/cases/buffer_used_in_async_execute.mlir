// RUN: lastuse opt buffer_used_in_async_execute.mlir -p bufferize --syntax-tool mlir-opt-22
// WANT: the buffer of %t lives until the await, and @main gives 7. async.execute (AsyncOps.td): the body may run concurrently with the ops after it
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %t = tensor.from_elements %seven : tensor<1xi32>
  %gate = async.runtime.create : !async.token
  %done, %future = async.execute [%gate] -> !async.value<i32> {
    %e = tensor.extract %t[%c0] : tensor<1xi32>
    async.yield %e : i32
  }
  async.runtime.set_available %gate : !async.token
  %r = async.await %future : !async.value<i32>
  return %r : i32
}
