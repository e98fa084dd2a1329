#!/bin/sh
# The command line of amdgpu-as. Usage: command.sh ASSEMBLER KERNEL_SOURCE
set -eu
assembler=$1 kernel=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# refuses TEXT ARGUMENT...
refuses() {
    text=$1 status=0
    shift
    "$assembler" "$@" 2>messages </dev/null || status=$?
    if [ "$status" != 1 ] || ! grep -qF -- "$text" messages; then
        echo "amdgpu-as $*: status $status, and no '$text' in:"
        cat messages
        exit 1
    fi
}

# Each spelling of the options, and each way in and out, gives the same bytes.
"$assembler" -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj "$kernel" -o a.o
"$assembler" --triple amdgcn-amd-amdhsa --mcpu gfx1100 - <"$kernel" >b.o
cmp a.o b.o

# -I, --defsym, .include and .incbin against the same data written out.
mkdir "é dir"
printf '.byte n\n.incbin "data", 1, 2\n' >"é dir/part.s"
printf 'wxyz' >"é dir/data"
echo '.include "part.s"' | "$assembler" -I "é dir" --defsym n=0x41 -o a.o
printf 'n = 65\n.ascii "Axy"' | "$assembler" -o b.o
cmp a.o b.o

echo '.amdhsa_code_object_version 4' | "$assembler" -o a.o
"$assembler" --amdhsa-code-object-version=4 -o b.o </dev/null
cmp a.o b.o

# An error shows its line and a caret, and leaves the old object alone.
printf '\t.byte 1, 256\n' >bad.s
refuses 'bad.s:1:11' bad.s -o a.o
printf '%s\n>>> \t%s\n>>> \t%s\n' 'amdgpu-as: error: bad.s:1:11: 256 does not fit in 8 bits' \
    '.byte 1, 256' '         ^' | cmp - messages
cmp a.o b.o

echo '.warning "look"' >warns.s
refuses 'error: warns.s:1:1: look' --fatal-warnings warns.s -o c.o
test ! -e c.o
test -z "$("$assembler" --no-warn warns.s -o c.o 2>&1)"
refuses 'error: -mattr: gfx1100 has no xnack mode' --fatal-warnings -mcpu=gfx1100 -mattr=+xnack -o d.o
test -z "$("$assembler" --no-warn -mcpu=gfx1100 -mattr=+xnack -o d.o 2>&1 </dev/null)"

echo '.include "self.s"' >self.s
refuses 'nest more than 100 deep' self.s -o c.o
refuses 'missing.s' missing.s -o c.o
refuses "two inputs: 'a.s' and 'b.s'" a.s b.s
refuses "option '-show-encoding' is not supported" -show-encoding
refuses "option '-output-asm-variant=1' is not supported" -output-asm-variant=1
refuses "option '-mcpu' needs a value" -mcpu
refuses 'give modes with -mattr' -mcpu=gfx90a:xnack+
refuses '-filetype=asm is not supported' -filetype=asm
refuses 'must be 4, 5 or 6' --amdhsa-code-object-version=3
refuses "'five' is not a code object version" --amdhsa-code-object-version=five
refuses "--defsym:1:2: expected '='" --defsym n
