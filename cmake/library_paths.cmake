# Lets the programs find their shared libraries with no environment activated. CMake leaves out the
# folders that the compiler searches anyway, and conda's compiler searches its environment.
get_target_property(grpc_library gRPC::grpc++ LOCATION)
cmake_path(GET grpc_library PARENT_PATH VARIATE_DEPENDENCY_LIBDIR)
list(APPEND CMAKE_BUILD_RPATH ${VARIATE_DEPENDENCY_LIBDIR})

# Installed programs use copies of their own, so they outlive the checkout and its environment.
set(VARIATE_INSTALL_PRIVATE_LIBDIR ${CMAKE_INSTALL_LIBDIR}/variate)
file(RELATIVE_PATH bin_to_libraries /${CMAKE_INSTALL_BINDIR} /${VARIATE_INSTALL_PRIVATE_LIBDIR})
list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN/${bin_to_libraries}")
set(CMAKE_INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
