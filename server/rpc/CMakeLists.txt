add_library(variate_rpc STATIC
  admission.cc draw_batch.cc draw_call.cc fields.cc job_list.cc job_services.cc plan_cache.cc
  plans.cc reduce_job.cc reply_threads.cc runtime.cc sample_job.cc server_service.cc
  stream_requests.cc stream_service.cc visit.cc)
target_link_libraries(variate_rpc
  PUBLIC variate_auth variate_grpc variate_scheduler variate_streams variate_telemetry)
