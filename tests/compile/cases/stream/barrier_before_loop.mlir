// A value passes an optimization barrier and is then changed in a loop. At most one copy, before the
// loop, can be needed.
// RESULT: [9, 2]
// MAX-COPIES: 1
// PEER: iree-opt 3.14 copy passes: correct, 0 copies; iree-compile 3.14 (vmvx): correct

util.func public @main() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %c16 = arith.constant 16 : index
  %v1 = arith.constant 1 : i32
  %v2 = arith.constant 2 : i32
  %v9 = arith.constant 9 : i32
  %splat = stream.async.splat %v1 : i32 -> !stream.resource<*>{%c16}
  %state = stream.async.fill %v2, %splat[%c12 to %c16 for %c4] : i32 -> %splat as !stream.resource<*>{%c16}
  %fenced = util.optimization_barrier %state : !stream.resource<*>
  %new = scf.for %at = %c0 to %c12 step %c4 iter_args(%s = %fenced) -> !stream.resource<*> {
    %end = arith.addi %at, %c4 : index
    %t = stream.async.fill %v9, %s[%at to %end for %c4] : i32 -> %s as !stream.resource<*>{%c16}
    scf.yield %t : !stream.resource<*>
  }
  %host = stream.async.transfer %new : !stream.resource<*>{%c16} -> !stream.resource<staging>{%c16}
  %first = stream.async.load %host[%c0] : !stream.resource<staging>{%c16} -> i32
  %last = stream.async.load %host[%c12] : !stream.resource<staging>{%c16} -> i32
  util.return %first, %last : i32, i32
}
