# MCMC: chains as programs on any backend, and their adaptation and diagnostics on the host.
add_library(variate_mcmc STATIC
  bound_model.cc chains.cc convergence.cc density.cc digest.cc marginals.cc metric.cc run.cc
  target.cc warmup.cc)
target_link_libraries(variate_mcmc PUBLIC variate_job)
