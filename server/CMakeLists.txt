add_subdirectory(streams)
