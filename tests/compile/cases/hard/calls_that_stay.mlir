// Functions that are not inlined, given arguments that die at some calls and not at others.
util.func private @mix(%a: tensor<2048xi32>, %b: tensor<2048xi32>) -> tensor<2048xi32> attributes {inlining_policy = #util.inline.never} {
  %y = arith.subi %a, %b : tensor<2048xi32>
  util.return %y : tensor<2048xi32>
}
util.func private @pick(%c: i1, %a: tensor<2048xi32>, %b: tensor<2048xi32>) -> tensor<2048xi32> attributes {inlining_policy = #util.inline.never} {
  cf.cond_br %c, ^l, ^r
^l:
  util.return %a : tensor<2048xi32>
^r:
  %y = arith.addi %b, %a : tensor<2048xi32>
  util.return %y : tensor<2048xi32>
}
util.func public @twice(%a: tensor<2048xi32>, %b: tensor<2048xi32>) -> (tensor<2048xi32>, tensor<2048xi32>) {
  %x = arith.muli %a, %a : tensor<2048xi32>
  %y = arith.addi %b, %b : tensor<2048xi32>
  %p = util.call @mix(%x, %y) : (tensor<2048xi32>, tensor<2048xi32>) -> tensor<2048xi32>
  %q = util.call @mix(%p, %x) : (tensor<2048xi32>, tensor<2048xi32>) -> tensor<2048xi32>
  %r = util.call @mix(%y, %q) : (tensor<2048xi32>, tensor<2048xi32>) -> tensor<2048xi32>
  util.return %r, %q : tensor<2048xi32>, tensor<2048xi32>
}
util.func public @picks(%a: tensor<2048xi32>, %b: tensor<2048xi32> {iree.abi.output = 0 : index}, %f: tensor<i1>) -> (tensor<2048xi32>, tensor<2048xi32>) {
  %c = tensor.extract %f[] : tensor<i1>
  %x = arith.muli %a, %a : tensor<2048xi32>
  %p = util.call @pick(%c, %b, %x) : (i1, tensor<2048xi32>, tensor<2048xi32>) -> tensor<2048xi32>
  %q = util.call @pick(%c, %x, %p) : (i1, tensor<2048xi32>, tensor<2048xi32>) -> tensor<2048xi32>
  %s = arith.addi %q, %p : tensor<2048xi32>
  util.return %s, %p : tensor<2048xi32>, tensor<2048xi32>
}
