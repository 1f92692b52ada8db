add_subdirectory(arrays)
add_subdirectory(rpc)
add_subdirectory(scheduler)
add_subdirectory(streams)
