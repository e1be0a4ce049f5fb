// RUN: lastuse opt fold_index_of_unknown_width.mlir -p cleanup
// WANT: no fold, so a 32-bit target gets 2147483647. The index dialect folds only what is the same at 32 and at 64 bits (IndexDialect.td, IndexOps.cpp)
func.func @main() -> i32 {
  %a = index.constant -2
  %b = index.constant 2
  %q = index.divu %a, %b
  %r = index.casts %q : index to i32
  return %r : i32
}
