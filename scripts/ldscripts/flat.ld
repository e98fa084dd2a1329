/* A flat image to copy to a fixed address: no headers, and the section .text.entry first.

     amdgpu-ld --defsym=__image_base=0x200000 -T flat.ld a.o -o a.bin

   The file ends at __image_end. Start-up code clears the memory from __bss_start to __bss_end. */
OUTPUT_FORMAT(binary)
PROVIDE(__image_base = 0);
ENTRY(__image_start)

SECTIONS {
  . = __image_base;
  .text : {
    __image_start = .;
    KEEP(*(.text.entry))
    *(.text .text.*)
  }
  .rodata     : { *(.rodata .rodata.*) }
  .init_array : { KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array)) }
  .fini_array : { KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array)) }
  .got        : { *(.got) }
  .data       : { *(.data .data.*) }
  PROVIDE(__image_end = .);
  .bss : {
    PROVIDE(__bss_start = .);
    *(.bss .bss.* COMMON)
    PROVIDE(__bss_end = .);
    PROVIDE(_end = .);
  }

  /* Only a loader or a debugger would read these. */
  /DISCARD/ : { *(.note .note.* .eh_frame) }
}

ASSERT(__image_start == __image_base, "__image_base is not aligned as the code needs")
