// Globals and named storage, across branches and loops.
util.global private mutable @g = dense<3> : tensor<2048xi32>
util.func public @cfloop(%a: tensor<2048xi32>, %b: tensor<2048xi32> {iree.abi.output = 0 : index}, %n: tensor<i32>) -> (tensor<2048xi32>, tensor<2048xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.extract %n[] : tensor<i32>
  %u = arith.index_cast %m : i32 to index
  cf.br ^head(%c0, %b, %a : index, tensor<2048xi32>, tensor<2048xi32>)
^head(%i: index, %x: tensor<2048xi32>, %y: tensor<2048xi32>):
  %go = arith.cmpi slt, %i, %u : index
  cf.cond_br %go, ^body, ^out
^body:
  %s = arith.addi %x, %y : tensor<2048xi32>
  %j = arith.addi %i, %c1 : index
  cf.br ^head(%j, %s, %x : index, tensor<2048xi32>, tensor<2048xi32>)
^out:
  util.return %x, %y : tensor<2048xi32>, tensor<2048xi32>
}
util.func public @early(%a: tensor<2048xi32>, %f: tensor<i1>) -> tensor<2048xi32> {
  %c = tensor.extract %f[] : tensor<i1>
  %g = util.global.load @g : tensor<2048xi32>
  %x = arith.addi %g, %a : tensor<2048xi32>
  cf.cond_br %c, ^keep, ^drop
^keep:
  util.global.store %x, @g : tensor<2048xi32>
  util.return %a : tensor<2048xi32>
^drop:
  util.return %x : tensor<2048xi32>
}
util.func public @inloop(%a: tensor<2048xi32>) -> tensor<2048xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = util.global.load @g : tensor<2048xi32>
  %r = scf.for %j = %c0 to %c3 step %c1 iter_args(%p = %first) -> tensor<2048xi32> {
    %g = util.global.load @g : tensor<2048xi32>
    %x = arith.addi %g, %a : tensor<2048xi32>
    %y = arith.xori %x, %p : tensor<2048xi32>
    util.global.store %y, @g : tensor<2048xi32>
    scf.yield %g : tensor<2048xi32>
  }
  %z = arith.subi %r, %first : tensor<2048xi32>
  util.return %z : tensor<2048xi32>
}
util.func public @out_and_state(%a: tensor<2048xi32> {iree.abi.output = 0 : index}) -> tensor<2048xi32> {
  %g = util.global.load @g : tensor<2048xi32>
  util.global.store %a, @g : tensor<2048xi32>
  util.return %g : tensor<2048xi32>
}
util.func public @both(%a: tensor<2048xi32> {iree.abi.output = 0 : index}) -> tensor<2048xi32> {
  %g = util.global.load @g : tensor<2048xi32>
  %x = arith.addi %g, %a : tensor<2048xi32>
  util.global.store %x, @g : tensor<2048xi32>
  util.return %x : tensor<2048xi32>
}
