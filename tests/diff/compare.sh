# shellcheck shell=bash
# Commands for the differential tests.
needs clang-22 ld.lld-22 llvm-dwarfdump-22

# compile [FLAG...] NAME... makes an object from each of those files in sources/.
compile() {
    local flags=() word
    for word; do
        case $word in
        -*) flags+=("$word") ;;
        *) clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O1 "${flags[@]}" \
            -c "$SOURCE/tests/diff/sources/$word" -o "${word%.*}.o" || return ;;
        esac
    done
}

# What a file means, whatever its layout. The notes are left out because ld.lld joins them and we
# merge them, and offsets within sections because those follow the order of merged strings.
meaning() {
    local object
    dump --check --header --descriptors "$1" || return
    dump --symbols --dynsyms "$1" | sed 's/+0x[0-9a-f]*//' | sort
    dump --segments --dynamic "$1" | sed '/^STRSZ/d'
    dump --sections="$2" --eh-frame "$1" | sed '/^.debug/s/ align=[0-9]*//'
    for object in *.o; do
        dump --fields="$object" "$1" || return
    done
}

# agree ARG... links with both linkers, into `ours` and `theirs`, and prints any difference.
agree() {
    local sections='.text,.data*,.bss,.got,.*_array,.rela.dyn,.debug_*'
    amdgpu-ld "$@" -o ours && ld.lld-22 "$@" -o theirs || return
    meaning ours "$sections" >ours.txt && meaning theirs "$sections" >theirs.txt || return
    diff theirs.txt ours.txt && grep -q -e '->' ours.txt
}
