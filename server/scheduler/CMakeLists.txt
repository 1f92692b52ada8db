add_library(variate_scheduler STATIC
  buffer_pool.cc download.cc fair_queue.cc fill_task.cc guarded_backend.cc parted_download.cc
  program_task.cc reduce_task.cc scheduler.cc waiting_runner.cc worker_pool.cc)
target_link_libraries(variate_scheduler PUBLIC variate_arrays variate_errors variate_job Threads::Threads)
