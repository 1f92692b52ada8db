add_subdirectory(cpp)
add_subdirectory(exact)
add_subdirectory(cli)
add_subdirectory(examples)
