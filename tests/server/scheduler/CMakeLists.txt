variate_test(scheduler_test
  SOURCES download_test.cc program_task_test.cc scheduler_test.cc worker_pool_test.cc
  LIBRARIES variate_scheduler)
