# LLVM's tools must pass the golden tests of the core, but for those that say how ld.lld differs.
list(FILTER golden_tests INCLUDE REGEX
    "^golden/(inputs|outputs|relocatable|relocs|resolve|scripts|sections)/")
foreach(name ${golden_tests})
    set(path ${PROJECT_SOURCE_DIR}/tests/${name}.test)
    file(STRINGS ${path} difference REGEX "^# ld.lld differs: ")
    if(NOT difference)
        add_golden_test(diff/${name} --linker=ld.lld-22 --assembler=llvm-mc-22 ${path})
    endif()
endforeach()
