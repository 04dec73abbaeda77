set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS_INIT "-mthumb ${CPU_FLAGS} --specs=nano.specs -ffunction-sections -fdata-sections")

set(PORT_SOURCES "${CMAKE_CURRENT_LIST_DIR}/main.c" "${CMAKE_CURRENT_LIST_DIR}/startup.c"
    "${CMAKE_CURRENT_LIST_DIR}/libc.c")
set(PORT_LINK_OPTIONS -nostartfiles -Wl,--gc-sections,--build-id=sha1
    "-T${CMAKE_CURRENT_LIST_DIR}/../${PORT}/memory.ld" "-T${CMAKE_CURRENT_LIST_DIR}/sections.ld")
set(PORT_LIBRARIES m)
