# One shared library a device. A problem's plugin links the one that it was compiled for.
add_custom_target(podium_reference)

function(podium_reference_backend device)
  file(GLOB sources CONFIGURE_DEPENDS backend/*.cpp backend/${device}/*.cpp)
  add_library(podium_reference_${device} SHARED ${sources})
  target_include_directories(podium_reference_${device} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(podium_reference_${device} PUBLIC podium_sdk PRIVATE ${ARGN})
  add_dependencies(podium_reference podium_reference_${device})
  install(TARGETS podium_reference_${device} LIBRARY DESTINATION lib/podium)
endfunction()

podium_reference_backend(cpu ${PODIUM_LAPACKE} ${PODIUM_OPENBLAS} OpenMP::OpenMP_CXX)
if(PODIUM_HAS_CUDA)
  podium_reference_backend(cuda CUDA::cublas CUDA::cusolver CUDA::cudart_static)
  set_property(TARGET podium_reference_cuda APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()
