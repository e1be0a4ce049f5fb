// A buffer is updated, and one op then reads both its old and its new contents.
// MAX-COPIED-BYTES: 64
// PEER: IREE: correct

util.global private mutable @q = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
util.func public @main(%s: tensor<2xf32>) -> tensor<4xf32> {
  %q = util.global.load @q : tensor<4xf32>
  %w = tensor.insert_slice %s into %q[0] [2] [1] : tensor<2xf32> into tensor<4xf32>
  util.global.store %w, @q : tensor<4xf32>
  %r = arith.addf %w, %q : tensor<4xf32>
  util.return %r : tensor<4xf32>
}
