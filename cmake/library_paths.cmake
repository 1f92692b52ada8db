# Lets the programs find their shared libraries with no environment activated.
get_target_property(grpc_library gRPC::grpc++ LOCATION)
cmake_path(GET grpc_library PARENT_PATH VARIATE_DEPENDENCY_LIBDIR)

# Installed programs use copies of their own, so they outlive the checkout and its environment.
set(VARIATE_INSTALL_PRIVATE_LIBDIR ${CMAKE_INSTALL_LIBDIR}/variate)
file(RELATIVE_PATH bin_to_libraries /${CMAKE_INSTALL_BINDIR} /${VARIATE_INSTALL_PRIVATE_LIBDIR})
set(VARIATE_INSTALLED_RPATH "$ORIGIN/${bin_to_libraries}")

# CMake would end a path that it means to rewrite with an empty entry, which makes a program load
# libraries from its working directory. So programs are linked with both paths, and installing them
# drops the environment's.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
list(APPEND CMAKE_INSTALL_RPATH ${VARIATE_DEPENDENCY_LIBDIR} ${VARIATE_INSTALLED_RPATH})
