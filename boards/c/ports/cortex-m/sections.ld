/* Follows a board's memory.ld. */
ENTRY(on_reset)

SECTIONS
{
  .text : { KEEP(*(.vectors)) *(.text .text.*) *(.rodata .rodata.*) } > FLASH
  .init_array : ALIGN(4)
  {
    constructors_start = .;
    KEEP(*(.preinit_array)) KEEP(*(SORT(.init_array.*))) KEEP(*(.init_array))
    constructors_end = .;
  } > FLASH

  /* Keeps the GNU build id in flash, where the firmware can read it for the handshake. */
  .note.gnu.build-id : ALIGN(4)
  {
    build_id = . + 16; /* past the note's header and its owner's name, "GNU" */
    KEEP(*(.note.gnu.build-id))
  } > FLASH

  /* RAM that start-up code leaves alone, so that the crash record outlives a reset. */
  .noinit (NOLOAD) : { *(.noinit) } > RAM

  .data : ALIGN(4) { data_start = .; *(.data .data.*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  data_load = LOADADDR(.data);
  .bss (NOLOAD) : ALIGN(4) { bss_start = .; *(.bss .bss.* COMMON) . = ALIGN(4); bss_end = .; } > RAM
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  heap_start = ALIGN(bss_end, 8);
  heap_end = stack_top - 2K;
  ASSERT(heap_start <= heap_end, "less than 2 KiB of RAM is left for the stack")

  /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab.*) }
}
