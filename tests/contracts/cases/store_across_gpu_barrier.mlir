// RUN: lastuse opt store_across_gpu_barrier.mlir -p hoist
// WANT: the store to %shared stays before the barrier. gpu.barrier (GPUOps.td): all earlier accesses become visible to all work items of the workgroup
func.func @main(%data: memref<8x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %shared = memref.alloc() : memref<5xf32, #gpu.address_space<workgroup>>
  %id = gpu.thread_id x
  %next = arith.addi %id, %c1 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %mine = memref.load %data[%i, %id] : memref<8x4xf32>
    memref.store %mine, %shared[%id] : memref<5xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %theirs = memref.load %shared[%next] : memref<5xf32, #gpu.address_space<workgroup>>
    memref.store %theirs, %data[%i, %id] : memref<8x4xf32>
    gpu.barrier
  }
  return
}
