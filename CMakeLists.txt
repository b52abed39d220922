cmake_minimum_required(VERSION 3.25)
project(podium VERSION 0.1.0 LANGUAGES CXX)

option(PODIUM_CUDA "Build the CUDA device, if the toolkit is found" ON)
option(PODIUM_TESTS "Build the tests" ON)
option(PODIUM_WERROR "Treat warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Tree.cmake)

add_subdirectory(harness)
add_subdirectory(reference)
if(PODIUM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
