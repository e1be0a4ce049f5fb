// What a PyTorch buffer with initial contents becomes: a mutable global that is updated in place.
// MAX-COPIED-BYTES: 4
// PEER: IREE: correct, no copy

util.global private mutable @kv = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
util.func public @main(%row: tensor<1xf32>) -> tensor<4xf32> {
  %kv = util.global.load @kv : tensor<4xf32>
  %r = arith.addf %row, %row : tensor<1xf32>
  %new = tensor.insert_slice %r into %kv[1] [1] [1] : tensor<1xf32> into tensor<4xf32>
  util.global.store %new, @kv : tensor<4xf32>
  %out = arith.mulf %new, %new : tensor<4xf32>
  util.return %out : tensor<4xf32>
}
