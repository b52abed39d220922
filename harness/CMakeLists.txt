# One library a folder, linked only to the layers below it.
function(podium_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;PRIVATE")
  list(TRANSFORM arg_SOURCES PREPEND ${name}/)
  add_library(podium_${name} ${arg_SOURCES})
  target_link_libraries(podium_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  if(BUILD_SHARED_LIBS)
    install(TARGETS podium_${name} LIBRARY DESTINATION lib/podium)
  endif()
endfunction()

add_library(podium_sdk INTERFACE)
target_include_directories(podium_sdk INTERFACE sdk)

podium_layer(base
  SOURCES files.cpp hash.cpp paths.cpp text.cpp
  USES podium_sdk fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE OpenSSL::Crypto)
target_include_directories(podium_base PUBLIC .)
target_compile_definitions(podium_base PUBLIC PODIUM_VERSION="${PROJECT_VERSION}")

podium_layer(model
  SOURCES formula.cpp json.cpp report.cpp schema.cpp spec.cpp spec_reader.cpp statistics.cpp
  USES podium_base nlohmann_json::nlohmann_json)

if(PODIUM_HAS_CUDA)
  podium_layer(device
    SOURCES cpu_device.cpp cuda/cuda_device.cpp cuda/cuda_port.cpp cuda/driver.cpp cuda/kernels.cu
    USES podium_base
    PRIVATE CUDA::cudart_static)
else()
  podium_layer(device SOURCES cpu_device.cpp no_cuda.cpp USES podium_base)
endif()

podium_layer(sandbox SOURCES child.cpp USES podium_base)

podium_layer(compile
  SOURCES compiler.cpp directives.cpp source.cpp toolchain.cpp
  USES podium_sandbox)

podium_layer(judge
  SOURCES audit.cpp case_data.cpp case_judge.cpp catalog.cpp judge.cpp layout.cpp problem.cpp
          runner.cpp samples.cpp worker_process.cpp
  USES podium_compile podium_device podium_model)

podium_layer(store SOURCES sqlite.cpp store.cpp USES podium_model PRIVATE ${PODIUM_SQLITE} m)

podium_layer(report SOURCES ranking.cpp table.cpp views.cpp USES podium_model)

add_executable(podium-worker worker/main.cpp)
target_link_libraries(podium-worker PRIVATE podium_device)
set_target_properties(podium-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/podium)
install(TARGETS podium-worker RUNTIME DESTINATION libexec/podium)

add_executable(podium
  cli/authoring.cpp cli/console.cpp cli/context.cpp cli/doctor.cpp cli/judging.cpp cli/main.cpp
  cli/viewing.cpp)
target_link_libraries(podium PRIVATE podium_judge podium_report podium_store CLI11::CLI11)
add_dependencies(podium podium-worker podium_reference)
install(TARGETS podium RUNTIME DESTINATION bin)
