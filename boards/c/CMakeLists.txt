# The same as the Makefile, for those who would rather use CMake:
#   cmake -B build/cmake && cmake --build build/cmake
# For a microcontroller, add --toolchain ports/NAME/toolchain.cmake to the first command.
cmake_minimum_required(VERSION 3.21)
project(firmware C)

if(NOT DEFINED PORT)
  set(PORT native)
  set(HIL_TARGET native)
  set(PORT_LIBRARIES m)
endif()

# The library that came with hil, or else one that is built here, which needs Rust.
set(HIL_LIBRARY "${CMAKE_SOURCE_DIR}/hil/lib/${HIL_TARGET}/libhil.a")
if(NOT EXISTS "${HIL_LIBRARY}")
  set(HIL_LIBRARY "${CMAKE_BINARY_DIR}/libhil.a")
  file(GLOB_RECURSE HIL_SOURCES CONFIGURE_DEPENDS hil/harness/src/*.rs hil/harness/c/src/*.rs)
  add_custom_command(
    OUTPUT "${HIL_LIBRARY}"
    COMMAND sh "${CMAKE_SOURCE_DIR}/hil/harness/c/build.sh" ${HIL_TARGET} "${HIL_LIBRARY}"
    DEPENDS ${HIL_SOURCES}
    VERBATIM)
endif()

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c ports/${PORT}/*.c)
add_executable(firmware ${SOURCES} ${PORT_SOURCES} "${HIL_LIBRARY}")
file(GLOB_RECURSE LINKER_SCRIPTS CONFIGURE_DEPENDS ports/*.ld)
set_target_properties(firmware PROPERTIES LINK_DEPENDS "${LINKER_SCRIPTS}")
target_include_directories(firmware PRIVATE src)
target_compile_options(firmware PRIVATE -Os -g -std=c99 -Wall -Wextra -pedantic)
target_link_options(firmware PRIVATE ${PORT_LINK_OPTIONS})
target_link_libraries(firmware PRIVATE "${HIL_LIBRARY}" ${PORT_LIBRARIES})
