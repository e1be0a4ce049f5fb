// RUN: lastuse compile host_cpu_features.mlir -o out.vmfb --iree-llvmcpu-target-cpu-features=host
// WANT: it compiles, as with iree-compile. ResolveCPUAndCPUFeatures.cpp: with "host" for one of the CPU and its features, the other must be "host" or left out
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %twice = arith.addf %x, %x : tensor<4xf32>
  return %twice : tensor<4xf32>
}
