CC = arm-none-eabi-gcc
PORT_SOURCES = ports/cortex-m/main.c ports/cortex-m/startup.c ports/cortex-m/libc.c
PORT_FLAGS = -mthumb $(CPU_FLAGS) -ffunction-sections -fdata-sections --specs=nano.specs -nostartfiles \
	-Tports/$(PORT)/memory.ld -Tports/cortex-m/sections.ld -Wl,--gc-sections,--build-id=sha1 -lm
