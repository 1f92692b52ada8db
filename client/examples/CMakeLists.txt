add_executable(variate-ranks ranks.cc)
target_link_libraries(variate-ranks PRIVATE variate::client absl::status_macros)

# Each program becomes a string literal, so that the example runs from any folder.
foreach(name genetic_start.vc genetic_step.vc)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
  file(READ ${name} text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"vc(@text@)vc\"\n" @ONLY)
endforeach()
add_executable(variate-genetic genetic.cc)
target_include_directories(variate-genetic PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(variate-genetic PRIVATE variate::client absl::crc32c absl::status_macros)

if(VARIATE_CUDA)
  add_executable(variate-poisson-paths poisson_paths.cu)
  target_link_libraries(variate-poisson-paths PRIVATE variate::client absl::status_macros)
  set_target_properties(variate-poisson-paths PROPERTIES CUDA_ARCHITECTURES "75-virtual;90")
endif()
