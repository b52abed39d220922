find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

# Unit and property tests. RC_PARAMS seeds the properties.
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp kit/*_test.cpp)
add_executable(podium_unit_tests ${unit_sources})
target_include_directories(podium_unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/submissions)
target_compile_definitions(podium_unit_tests PRIVATE PODIUM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(podium_unit_tests PRIVATE -O0 -ffp-contract=off -Wno-unknown-pragmas)
target_link_libraries(podium_unit_tests PRIVATE
  podium_judge podium_report podium_store podium_reference_cpu GTest::gmock GTest::gtest_main rapidcheck)
set_target_properties(podium_unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
gtest_discover_tests(podium_unit_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=20261225 max_success=200")

# Tests of the built program: one for each Python test class. Status 77 means skipped.
file(GLOB program_tests CONFIGURE_DEPENDS cli/*_test.py peers/*_test.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${program_tests})
foreach(file ${program_tests})
  file(STRINGS ${file} classes REGEX "^class [A-Za-z0-9]+\\(.*(TestCase|OnCpu|OnGpu)\\)")
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  list(TRANSFORM classes REPLACE "^class ([A-Za-z0-9]+).*" "\\1")
  foreach(class ${classes})
    add_test(NAME ${group}.${class}
             COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run_class.py ${file} ${class})
    set_tests_properties(${group}.${class} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
      "PODIUM_PROGRAM=$<TARGET_FILE:podium>;PODIUM_HOME=${CMAKE_CURRENT_BINARY_DIR}/home")
  endforeach()
endforeach()
