# For pipelines, and for strict tables.
find_package(PostgreSQL 14 REQUIRED)
find_package(SQLite3 3.37 REQUIRED)

add_library(variate_streams STATIC
  addresses.cc answer_codec.cc durable_file.cc gathering_vfs.cc postgres_connection.cc
  postgres_store.cc postgres_tables.cc redo_log.cc sqlite_connection.cc sqlite_store.cc
  sqlite_tables.cc stream_pool.cc stream_rules.cc transaction.cc)
target_link_libraries(variate_streams
  PUBLIC variate_errors variate_headers absl::flat_hash_map absl::node_hash_map Threads::Threads
         ${SQLite3_LIBRARIES}
  PRIVATE absl::absl_check absl::crc32c absl::flat_hash_set PostgreSQL::PostgreSQL)
target_include_directories(variate_streams SYSTEM PUBLIC ${SQLite3_INCLUDE_DIRS})

# GCC cannot compile Abseil's hash maps with the checks for null pointers, whose use
# AddressSanitizer finds anyway.
if(VARIATE_SANITIZE)
  target_compile_options(variate_streams
    PRIVATE -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
endif()
