// @snapshot has no result to wait for, and still reads @b when @poke could overwrite it.
util.global private mutable @a = dense<0.0> : tensor<128x128xf32>
util.global private mutable @b = dense<1.0> : tensor<128x128xf32>
util.func public @set(%x: tensor<128x128xf32>) {
  %y = arith.addf %x, %x : tensor<128x128xf32>
  util.global.store %y, @b : tensor<128x128xf32>
  util.return
}
util.func public @snapshot() {
  %b = util.global.load @b : tensor<128x128xf32>
  %z = arith.constant dense<0.0> : tensor<128x128xf32>
  %m = linalg.matmul ins(%b, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%z : tensor<128x128xf32>) -> tensor<128x128xf32>
  %n = linalg.matmul ins(%m, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%z : tensor<128x128xf32>) -> tensor<128x128xf32>
  util.global.store %n, @a : tensor<128x128xf32>
  util.return
}
util.func public @poke() {
  %b = util.global.load @b : tensor<128x128xf32>
  %k = arith.constant dense<100.0> : tensor<128x128xf32>
  %y = arith.addf %b, %k : tensor<128x128xf32>
  util.global.store %y, @b : tensor<128x128xf32>
  util.return
}
util.func public @get() -> (tensor<128x128xf32>, tensor<128x128xf32>) {
  %a = util.global.load @a : tensor<128x128xf32>
  %b = util.global.load @b : tensor<128x128xf32>
  %x = arith.negf %a : tensor<128x128xf32>
  %y = arith.negf %b : tensor<128x128xf32>
  util.return %x, %y : tensor<128x128xf32>, tensor<128x128xf32>
}
