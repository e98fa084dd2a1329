// Symbols by name, and the ways to define them.
#pragma once

#include "as/state.h"

// Makes a symbol that cannot be looked up by its name.
AsSymbol *symbol_create(Assembler *as, Str name, Place place);
// Makes it, undefined, if it is new.
AsSymbol *symbol_named(Assembler *as, Str name, Place place);
// The same, for a mention that is no reason to write the symbol out.
AsSymbol *symbol_described(Assembler *as, Str name, Place place);
AsSymbol *parse_symbol(Assembler *as);
// In an expression, where ".", "1b" and "1f" are symbols too.
AsSymbol *parse_symbol_use(Assembler *as);

void define_label(Assembler *as, AsSymbol *symbol, Place place);
void define_numbered_label(Assembler *as, uint64_t number, Place place);
// Parses the value. A `fixed` variable cannot be set again.
void define_variable(Assembler *as, Str name, Place place, bool fixed);
// A variable that the assembler provides; it stays out of the object.
void define_builtin(Assembler *as, const char *name, uint64_t value);

// What it will have in the object.
uint8_t symbol_binding(const AsSymbol *symbol);
// After the text: values of variables, and sizes.
void finish_symbols(Assembler *as);
