// A value is updated after it has been delivered into named storage.
util.func public @main(%av: !hal.buffer_view, %ov: !hal.buffer_view) -> (!hal.buffer_view, !hal.buffer_view) attributes {iree.abi.stub} {
  %c1 = arith.constant 1 : index
  %a = hal.tensor.import %av : !hal.buffer_view -> tensor<4xi32>
  %x = arith.muli %a, %a : tensor<4xi32>
  %d = hal.tensor.alias %x : tensor<4xi32> to %ov : !hal.buffer_view
  %e = hal.tensor.export %d : tensor<4xi32> -> !hal.buffer_view
  %k = arith.constant dense<[70, 80]> : tensor<2xi32>
  %w = flow.tensor.update %k, %x[%c1] : tensor<2xi32> -> %x as tensor<4xi32>
  %y = arith.addi %w, %a : tensor<4xi32>
  %r = hal.tensor.export %y : tensor<4xi32> -> !hal.buffer_view
  util.return %e, %r : !hal.buffer_view, !hal.buffer_view
}
