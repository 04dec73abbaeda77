# Configures and builds in one command, as hil.toml needs it where there is no make:
#   cmake -DPORT=NAME -P build.cmake
# The image is build/NAME/firmware. Ninja is named, since Visual Studio cannot cross-compile with GCC.
cmake_minimum_required(VERSION 3.21)
set(here "${CMAKE_CURRENT_LIST_DIR}")
if(NOT PORT STREQUAL "native")
  set(toolchain --toolchain "${here}/ports/${PORT}/toolchain.cmake")
endif()
if(NOT EXISTS "${here}/build/${PORT}/build.ninja")
  execute_process(COMMAND "${CMAKE_COMMAND}" -G Ninja -S "${here}" -B "${here}/build/${PORT}" ${toolchain}
    COMMAND_ERROR_IS_FATAL ANY)
endif()
execute_process(COMMAND "${CMAKE_COMMAND}" --build "${here}/build/${PORT}" COMMAND_ERROR_IS_FATAL ANY)
