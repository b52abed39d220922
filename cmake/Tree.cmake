# The installed tree. The build tree gets the same shape from links, so podium finds its files in one
# way: relative to its own program.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/podium)
set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/../lib/podium $ORIGIN/../../lib/podium)

function(podium_ship_folder source destination)
  cmake_path(GET destination PARENT_PATH parent)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${parent})
  file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/${destination} SYMBOLIC)
  install(DIRECTORY ${source}/ DESTINATION ${destination} PATTERN CMakeLists.txt EXCLUDE
                                                          PATTERN backend EXCLUDE
                                                          PATTERN __pycache__ EXCLUDE)
endfunction()

podium_ship_folder(${PROJECT_SOURCE_DIR}/harness/sdk/podium include/podium-sdk/podium)
podium_ship_folder(${PROJECT_SOURCE_DIR}/reference include/podium-sdk/reference)
podium_ship_folder(${PROJECT_SOURCE_DIR}/submissions/kit include/podium-sdk/kit)
podium_ship_folder(${PODIUM_RANDOM123}/Random123 include/podium-sdk/Random123)
podium_ship_folder(${PROJECT_SOURCE_DIR}/harness/worker/python share/podium/python)
foreach(folder problems submissions schemas templates)
  podium_ship_folder(${PROJECT_SOURCE_DIR}/${folder} share/podium/${folder})
endforeach()

install(IMPORTED_RUNTIME_ARTIFACTS fmt::fmt LIBRARY DESTINATION lib/podium)
