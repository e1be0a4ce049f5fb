// RUN: lastuse opt fold_with_rounding_mode.mlir -p cleanup
// WANT: 1.00000012, as iree-opt --canonicalize gives, or no fold. arith.addf (ArithOps.td) rounds in the mode that it states
func.func @main() -> f32 {
  %one = arith.constant 1.0 : f32
  %tiny = arith.constant 1.0e-10 : f32
  %sum = arith.addf %one, %tiny upward : f32
  return %sum : f32
}
