# One library a folder, linked only to the layers below it.
function(podium_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/harness/${name}/*.cpp)
  add_library(podium_${name} ${sources})
  target_link_libraries(podium_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  if(BUILD_SHARED_LIBS)
    install(TARGETS podium_${name} LIBRARY DESTINATION lib/podium)
  endif()
endfunction()

add_library(podium_sdk INTERFACE)
target_include_directories(podium_sdk INTERFACE sdk)

podium_layer(base
  USES podium_sdk fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE OpenSSL::Crypto)
target_include_directories(podium_base PUBLIC .)
target_compile_definitions(podium_base PUBLIC PODIUM_VERSION="${PROJECT_VERSION}")

podium_layer(model USES podium_base nlohmann_json::nlohmann_json)

podium_layer(device USES podium_base)
if(PODIUM_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS device/cuda/*.cpp device/cuda/*.cu)
  target_sources(podium_device PRIVATE ${cuda_sources})
  target_link_libraries(podium_device PRIVATE CUDA::cudart_static)
else()
  target_sources(podium_device PRIVATE device/no_cuda/refusals.cpp)
endif()

add_subdirectory(sandbox)

podium_layer(compile USES podium_sandbox)

podium_layer(judge USES podium_compile podium_device podium_model)

podium_layer(store USES podium_model PRIVATE ${PODIUM_SQLITE} m)

podium_layer(report USES podium_model)

# Shared in every build: the Python worker loads these two.
add_library(podium_worker SHARED worker/serve.cpp)
target_link_libraries(podium_worker PUBLIC podium_base PRIVATE podium_device)
target_link_options(podium_worker PRIVATE LINKER:--exclude-libs,ALL)
add_library(podium_heap SHARED worker/heap.cpp)
target_include_directories(podium_heap PRIVATE .)
target_link_libraries(podium_heap PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(podium_heap PRIVATE -fno-sanitize=all) # Python has no sanitizer runtime.
target_link_options(podium_heap PRIVATE -fno-sanitize=all)
install(TARGETS podium_worker podium_heap LIBRARY DESTINATION lib/podium)

add_executable(podium-worker worker/main.cpp)
target_link_libraries(podium-worker PRIVATE podium_worker)
set_target_properties(podium-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/podium)
install(TARGETS podium-worker RUNTIME DESTINATION libexec/podium)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(podium ${cli_sources})
target_link_libraries(podium PRIVATE podium_judge podium_report podium_store CLI11::CLI11)
add_dependencies(podium podium-jail podium-worker podium_heap podium_reference)
install(TARGETS podium RUNTIME DESTINATION bin)
