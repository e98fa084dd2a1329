// Creates the section for the merged metadata and the symbol __lds_end. Later passes fill them in,
// but by then no section or symbol may be added.
#include "amdgpu/gpu.h"
#include "symbols/define.h"

static void define_lds_end(Task *task, Link *link, Gpu *gpu) {
    Symbol *symbol = gpu->has_lds ? symbol_table_intern(task, &link->symbols, "__lds_end")
                                  : symbol_table_find(&link->symbols, STR("__lds_end"));
    if (!symbol || symbol_is_defined(symbol) || (!gpu->has_lds && symbol->kind == SYMBOL_UNSEEN))
        return;
    // An amdhsa runtime reads sizes from the descriptors. Other drivers have only this symbol.
    define_symbol(task, link, symbol, NULL, 0,
                  link->target.os_abi == ELFOSABI_AMDGPU_HSA ? STV_HIDDEN : STV_DEFAULT);
    symbol_mark(symbol, SYMBOL_LATE);
    gpu->lds_end = symbol;
}

void prepare_gpu(Task *task, Link *link) {
    Gpu *gpu = link->gpu;
    if (!link->config->relocatable)
        define_lds_end(task, link, gpu);
    if (gpu->notes.count) {
        // It stays out of the link unless merge_metadata gives it the place of an input note.
        gpu->note = link_add_section(task, link, ".note", SHT_NOTE, 0, 4);
        section_set_state(&gpu->note->section, SECTION_DISCARDED);
    }
}
