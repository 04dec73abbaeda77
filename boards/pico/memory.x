MEMORY
{
  BOOT2 : ORIGIN = 0x10000000, LENGTH = 256
  FLASH : ORIGIN = 0x10000100, LENGTH = 2048K - 256
  RAM : ORIGIN = 0x20000000, LENGTH = 256K
}

/* The boot ROM runs the first 256 bytes of the flash, which make the rest readable. */
EXTERN(SECOND_STAGE)
SECTIONS
{
  .boot2 ORIGIN(BOOT2) :
  {
    KEEP(*(.boot2));
  } > BOOT2
} INSERT BEFORE .text;
