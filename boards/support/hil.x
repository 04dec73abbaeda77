/* Keeps the GNU build id in flash, where the firmware can read it for the handshake. */
SECTIONS
{
  .note.gnu.build-id : ALIGN(4)
  {
    __build_id = . + 16; /* past the note's header and its owner's name, "GNU" */
    KEEP(*(.note.gnu.build-id));
  } > FLASH
} INSERT AFTER .rodata;

/* RAM that start-up code leaves alone, so that the crash record outlives a reset. */
SECTIONS
{
  .hil_record (NOLOAD) : ALIGN(4)
  {
    KEEP(*(.hil_record));
  } > RAM
} INSERT BEFORE .data;
