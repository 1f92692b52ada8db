# What `cmake --install` gives: the programs, the API, and the package `variate`.
include(CMakePackageConfigHelpers)

set(programs variate variate-server)
# These are opened at run time, so no list of dependencies has them, or what they load.
set(opened_libraries libopenblas.so.0 libgfortran.so.5 libquadmath.so.0)
if(TARGET variate-compiler)
  list(APPEND programs variate-compiler)
  set(major ${CUDAToolkit_VERSION_MAJOR})
  list(APPEND opened_libraries libcublas.so.${major} libcublasLt.so.${major}
    libnvrtc-builtins.so.${major}.${CUDAToolkit_VERSION_MINOR})
endif()
foreach(name IN LISTS opened_libraries)
  find_file(${name}_link ${name} PATHS ${VARIATE_DEPENDENCY_LIBDIR} ${CUDAToolkit_LIBRARY_DIR}
    NO_DEFAULT_PATH NO_CACHE)
  if(${name}_link)
    file(REAL_PATH ${${name}_link} file)
    install(FILES ${file} DESTINATION ${VARIATE_INSTALL_PRIVATE_LIBDIR} RENAME ${name})
  endif()
endforeach()
install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET program_libraries)
foreach(program IN LISTS programs)
  install(CODE "
    cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_BINDIR}\" ${program} OUTPUT_VARIABLE file)
    file(RPATH_SET FILE \"\$ENV{DESTDIR}\${file}\" NEW_RPATH [[${VARIATE_INSTALLED_RPATH}]])")
endforeach()
install(RUNTIME_DEPENDENCY_SET program_libraries
  DESTINATION ${VARIATE_INSTALL_PRIVATE_LIBDIR}
  DIRECTORIES ${VARIATE_DEPENDENCY_LIBDIR}
  POST_EXCLUDE_REGEXES "^(/usr)?/lib")
install(DIRECTORY proto/variate DESTINATION ${CMAKE_INSTALL_DATADIR}/variate/proto)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/variate)
foreach(name headers proto client)
  set_target_properties(variate_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS variate_headers EXPORT variate-headers
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS variate_proto variate_client EXPORT variate-client
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT variate-headers NAMESPACE variate:: DESTINATION ${package_dir})
install(EXPORT variate-client NAMESPACE variate:: DESTINATION ${package_dir})
install(DIRECTORY kernels/include/ client/cpp/include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/variate TYPE INCLUDE
  FILES_MATCHING PATTERN "*.pb.h" PATTERN "*.grpc.pb.h" EXCLUDE)

cmake_path(GET VARIATE_DEPENDENCY_LIBDIR PARENT_PATH VARIATE_DEPENDENCY_PREFIX)
configure_file(cmake/variate-config.cmake.in variate-config.cmake @ONLY)
write_basic_package_version_file(variate-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/variate-config.cmake
  ${PROJECT_BINARY_DIR}/variate-config-version.cmake DESTINATION ${package_dir})
