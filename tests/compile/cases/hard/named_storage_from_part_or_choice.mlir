// The value that goes into named storage is a part of a buffer, or one of two.
func.func @prefix(%a: tensor<8xi32>, %o: tensor<4xi32> {iree.abi.output = 0 : index}) -> tensor<4xi32> {
  %x = arith.muli %a, %a : tensor<8xi32>
  %s = flow.tensor.reshape %x : tensor<8xi32> -> tensor<2x4xi32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %t = flow.tensor.slice %s[%c0, %c0 for %c1, %c4] : tensor<2x4xi32> -> tensor<1x4xi32>
  %r = flow.tensor.reshape %t : tensor<1x4xi32> -> tensor<4xi32>
  return %r : tensor<4xi32>
}
func.func @chosen(%a: tensor<4xi32>, %k: tensor<i1>, %o: tensor<4xi32> {iree.abi.output = 0 : index}) -> tensor<4xi32> {
  %c = tensor.extract %k[] : tensor<i1>
  %x = arith.muli %a, %a : tensor<4xi32>
  %y = arith.addi %a, %a : tensor<4xi32>
  %r = arith.select %c, %x, %y : tensor<4xi32>
  return %r : tensor<4xi32>
}
