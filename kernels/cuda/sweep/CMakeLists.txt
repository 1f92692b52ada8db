target_sources(variate_kernels PRIVATE
  cuda_sweep_plan.cc offset_kernel.cu offset_scanner.cc sweep_batch.cc sweep_launcher.cc)
