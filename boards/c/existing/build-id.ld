/* Give this to the linker with -T, after your own script. Left to itself, the linker puts
 * the build id first in flash, where the vector table belongs. Here it follows the initial values of
 * .data, whatever your script calls its memories. */
SECTIONS
{
  .note.gnu.build-id ALIGN(LOADADDR(.data) + SIZEOF(.data), 4) :
    AT(ALIGN(LOADADDR(.data) + SIZEOF(.data), 4))
  {
    hil_build_id = . + 16; /* past the note's header and its owner's name, "GNU" */
    KEEP(*(.note.gnu.build-id))
  }
}
