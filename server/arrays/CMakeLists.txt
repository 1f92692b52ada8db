add_library(variate_arrays STATIC array_store.cc shapes.cc write_ledger.cc)
target_link_libraries(variate_arrays PUBLIC variate_job variate_streams)
