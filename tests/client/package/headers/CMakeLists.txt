cmake_minimum_required(VERSION 3.28)
project(words LANGUAGES CXX)

find_package(variate REQUIRED COMPONENTS headers)
if(TARGET protobuf::libprotobuf)
  message(FATAL_ERROR "The header library must need no other package.")
endif()
add_executable(words words.cc)
target_link_libraries(words PRIVATE variate::headers)
