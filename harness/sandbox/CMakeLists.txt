podium_layer(sandbox USES podium_base)

add_executable(podium-jail jail/landlock.cpp jail/main.cpp jail/namespaces.cpp jail/seccomp.cpp)
target_include_directories(podium-jail PRIVATE ..)
target_link_libraries(podium-jail PRIVATE ${PODIUM_SECCOMP})
target_compile_options(podium-jail PRIVATE -fno-sanitize=all) # A sanitizer needs the /proc that it hides.
target_link_options(podium-jail PRIVATE -fno-sanitize=all)
set_target_properties(podium-jail PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/podium)
install(TARGETS podium-jail RUNTIME DESTINATION libexec/podium)
