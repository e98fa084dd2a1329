/* The default layout of -shared, spelled out. Copy it as the start of a layout of your own.

   Each segment starts on a new page, at the offset in the page where the one before it ended, so
   that the file needs no padding. */
SECTIONS {
  . = SIZEOF_HEADERS;

  /* Read-only, with the headers. */
  .note          : { *(.note) }
  .note.gnu.build-id : { *(.note.gnu.build-id) }
  .dynsym        : { *(.dynsym) }
  .gnu.version   : { *(.gnu.version) }
  .gnu.version_d : { *(.gnu.version_d) }
  .gnu.version_r : { *(.gnu.version_r) }
  .gnu.hash      : { *(.gnu.hash) }
  .hash          : { *(.hash) }
  .dynstr        : { *(.dynstr) }
  .rela.dyn      : { *(.rela.dyn) }
  .rodata        : { *(.rodata .rodata.*) }
  .eh_frame_hdr  : { *(.eh_frame_hdr) }
  .eh_frame      : { *(.eh_frame) }

  . = ALIGN(CONSTANT(MAXPAGESIZE)) + . % CONSTANT(MAXPAGESIZE);
  .text : { *(.text .text.*) }

  /* Written only by the loader. */
  . = ALIGN(CONSTANT(MAXPAGESIZE)) + . % CONSTANT(MAXPAGESIZE);
  .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) }
  .init_array  : { KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array)) }
  .fini_array  : { KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array)) }
  .dynamic     : { *(.dynamic) }
  .got         : { *(.got) }

  . = ALIGN(CONSTANT(MAXPAGESIZE)) + . % CONSTANT(MAXPAGESIZE);
  .data : { *(.data .data.*) }
  .bss  : { *(.bss .bss.* COMMON) }
}
