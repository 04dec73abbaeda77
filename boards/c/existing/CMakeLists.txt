# Adds the harness and its glue to firmware that has its own start-up code and linker script:
#   add_subdirectory(hil)
#   target_link_libraries(firmware PRIVATE hil)
set(HIL_TARGET "" CACHE STRING "The processor's Rust target, if the compiler's flags do not tell")
set(HIL_BUILD_ID_SCRIPT "${CMAKE_CURRENT_LIST_DIR}/build-id.ld" CACHE FILEPATH
    "Empty if your own linker script places the build id")

if(NOT HIL_TARGET)
  get_directory_property(options COMPILE_OPTIONS)
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
  list(APPEND flags ${options})
  list(FILTER flags INCLUDE REGEX "^(-m|--target=)")
  execute_process(
    COMMAND "${CMAKE_C_COMPILER}" ${flags} -E -P -x c "${CMAKE_CURRENT_LIST_DIR}/target.h"
    OUTPUT_VARIABLE HIL_TARGET
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "cannot tell the processor from CMAKE_C_FLAGS: set HIL_TARGET")
  endif()
  string(REGEX MATCH "[-a-z0-9]+" HIL_TARGET "${HIL_TARGET}")
endif()

# The library that came with hil, or else one that is built here, which needs Rust.
set(library "${CMAKE_CURRENT_LIST_DIR}/lib/${HIL_TARGET}/libhil.a")
if(NOT EXISTS "${library}")
  execute_process(
    COMMAND sh "${CMAKE_CURRENT_LIST_DIR}/harness/c/build.sh" "${HIL_TARGET}" "${library}"
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "cannot build libhil.a for ${HIL_TARGET}")
  endif()
endif()

add_library(hil INTERFACE)
target_sources(hil INTERFACE "${CMAKE_CURRENT_LIST_DIR}/glue.c")
target_include_directories(hil INTERFACE "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(hil INTERFACE "${library}")
if(NOT HIL_TARGET STREQUAL "native")
  target_link_options(hil INTERFACE -Wl,--build-id=sha1)
  if(HIL_BUILD_ID_SCRIPT)
    # Among the libraries, it comes after your own script.
    target_link_libraries(hil INTERFACE "-T\"${HIL_BUILD_ID_SCRIPT}\"")
  endif()
endif()
