/* An executable at a fixed address, with code, constants and data on pages of their own.

     amdgpu-ld --defsym=__image_base=0x200000 -T executable.ld a.o -o a.elf

   Start-up code clears the memory from __bss_start to __bss_end, unless a loader does. */
PROVIDE(__image_base = 0x10000);

SECTIONS {
  . = __image_base + SIZEOF_HEADERS;
  .note       : { *(.note) }
  .rodata     : { *(.rodata .rodata.*) }
  .eh_frame   : { *(.eh_frame) }

  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .text : { *(.text .text.*) }

  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) }
  .init_array  : { KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array)) }
  .fini_array  : { KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array)) }
  .got         : { *(.got) }

  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .data : { *(.data .data.*) }
  .bss : {
    PROVIDE(__bss_start = .);
    *(.bss .bss.* COMMON)
    PROVIDE(__bss_end = .);
    PROVIDE(_end = .);
  }
}
