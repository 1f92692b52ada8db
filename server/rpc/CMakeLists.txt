add_library(variate_rpc STATIC
  admission.cc array_requests.cc array_service.cc check.cc draw_batch.cc draw_call.cc fields.cc
  fill_job.cc job_list.cc job_services.cc job_source.cc mcmc_fields.cc mcmc_job.cc
  parameter_arrays.cc plan_cache.cc plans.cc program_cache.cc program_plans.cc program_service.cc
  range_work.cc reduce_job.cc reduce_plans.cc reduce_request.cc reply_threads.cc runtime.cc
  sample_job.cc segment_work.cc server_service.cc stream_requests.cc stream_service.cc
  unary_calls.cc upload.cc upload_call.cc visit.cc)
target_link_libraries(variate_rpc
  PUBLIC variate_arrays variate_auth variate_grpc variate_mcmc variate_scheduler variate_streams
         variate_telemetry absl::crc32c)
