// RUN: lastuse opt donate_with_nested_namesake.mlir -p bufferize --donate 0
// WANT: only the outer @main overwrites its argument. docs/commands.md: --donate is about the entry function, and arguments of other public functions are borrowed
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %twice = arith.addf %x, %x : tensor<4xf32>
  return %twice : tensor<4xf32>
}
module @inner {
  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %twice = arith.addf %x, %x : tensor<4xf32>
    return %twice : tensor<4xf32>
  }
}
