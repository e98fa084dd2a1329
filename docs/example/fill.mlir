// The kernel `fill` stores its lane's number.
module attributes {gpu.container_module} {
  gpu.module @kernels [#rocdl.target<chip = "gfx90a">] {
    llvm.func @fill(%out: !llvm.ptr<1>) attributes {gpu.kernel, rocdl.kernel} {
      %lane = rocdl.workitem.id.x : i32
      llvm.store %lane, %out : i32, !llvm.ptr<1>
      llvm.return
    }
  }
}
