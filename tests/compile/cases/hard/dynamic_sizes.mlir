// Buffers that grow, shrink or are written at offsets known only at run time.
util.global private mutable @log : tensor<?xi32>
util.initializer {
  %c2 = arith.constant 2 : index
  %z = arith.constant 1 : i32
  %s = flow.tensor.splat %z : tensor<?xi32>{%c2}
  util.global.store %s, @log : tensor<?xi32>
  util.return
}
util.func public @append(%a: tensor<?xi32>) -> tensor<?xi32> {
  %l = util.global.load @log : tensor<?xi32>
  %x = arith.muli %a, %a : tensor<?xi32>
  %y = arith.addi %l, %l : tensor<?xi32>
  %c = tensor.concat dim(0) %y, %x : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  util.global.store %c, @log : tensor<?xi32>
  util.return %l : tensor<?xi32>
}
util.func public @grow(%a: tensor<?xi32>, %n: tensor<i32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.extract %n[] : tensor<i32>
  %u = arith.index_cast %m : i32 to index
  %r = scf.for %j = %c0 to %u step %c1 iter_args(%x = %a) -> tensor<?xi32> {
    %y = arith.addi %x, %x : tensor<?xi32>
    %z = arith.muli %a, %a : tensor<?xi32>
    %c = tensor.concat dim(0) %z, %y : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %c : tensor<?xi32>
  }
  util.return %r : tensor<?xi32>
}
util.func public @shrink(%a: tensor<?xi32>, %n: tensor<i32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.extract %n[] : tensor<i32>
  %u = arith.index_cast %m : i32 to index
  %r = scf.for %j = %c0 to %u step %c1 iter_args(%x = %a) -> tensor<?xi32> {
    %d = tensor.dim %x, %c0 : tensor<?xi32>
    %e = arith.subi %d, %c1 : index
    %l = tensor.extract_slice %x[0] [%e] [1] : tensor<?xi32> to tensor<?xi32>
    %h = tensor.extract_slice %x[1] [%e] [1] : tensor<?xi32> to tensor<?xi32>
    %y = arith.subi %h, %l : tensor<?xi32>
    scf.yield %y : tensor<?xi32>
  }
  util.return %r : tensor<?xi32>
}
util.func public @paste(%a: tensor<2048xi32>, %b: tensor<4xi32>, %n: tensor<i32>, %o: tensor<i32>) -> tensor<2048xi32> {
  %c4 = arith.constant 4 : index
  %m = tensor.extract %n[] : tensor<i32>
  %u = arith.index_cast %m : i32 to index
  %p = tensor.extract %o[] : tensor<i32>
  %v = arith.index_cast %p : i32 to index
  %t = arith.addi %a, %a : tensor<2048xi32>
  %s = flow.tensor.slice %t[%v for %c4] : tensor<2048xi32> -> tensor<4xi32>
  %x = arith.muli %b, %s : tensor<4xi32>
  %y = arith.subi %s, %b : tensor<4xi32>
  %w = arith.addi %u, %c4 : index
  %t1 = flow.tensor.update %y, %t[%u] : tensor<4xi32> -> %t as tensor<2048xi32>
  %t2 = flow.tensor.update %x, %t1[%w] : tensor<4xi32> -> %t1 as tensor<2048xi32>
  util.return %t2 : tensor<2048xi32>
}
util.func public @into(%a: tensor<?xi32>, %b: tensor<?xi32> {iree.abi.output = 0 : index}) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %j = %c0 to %c3 step %c1 iter_args(%x = %b) -> tensor<?xi32> {
    %y = arith.addi %x, %a : tensor<?xi32>
    %z = arith.muli %y, %b : tensor<?xi32>
    scf.yield %z : tensor<?xi32>
  }
  util.return %r : tensor<?xi32>
}
