variate_test(streams_test
  SOURCES postgres_store_test.cc simulated_disk.cc sqlite_store_test.cc stream_pool_test.cc
    stream_rules_test.cc
  LIBRARIES variate_streams variate_workspace)
