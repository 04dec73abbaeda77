TANK ?= ../../../boards/c/tank
CFLAGS ?= -Os -g -std=c99 -Wall -Wextra

tank.elf: main.c link.ld $(TANK)/tank.c $(TANK)/tank.h
	arm-none-eabi-gcc $(CFLAGS) -mthumb -mcpu=cortex-m0 -ffreestanding -nostdlib -Tlink.ld \
		-I$(TANK) main.c $(TANK)/tank.c -lgcc -o $@
