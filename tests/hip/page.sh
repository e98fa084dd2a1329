# shellcheck shell=bash
unsanitized "every program that uses a sanitized library needs the sanitizer's runtime"

# page CLANG runs the recipes of the manual's page on HIP with that compiler, in a folder of its own.
page() (
    mkdir page && cd page && "$SOURCE/tests/install/install-here" && cp hip/* . || exit
    ln -s "$(command -v "$1")" prefix/bin/clang
    recipe hip.md 'From sources to a program' && on_mock_gpu gfx1100 ./program
    recipe hip.md 'With CMake' && on_mock_gpu gfx90a build/program
    recipe hip.md 'An option for the device link of an ordinary build' &&
        echo "reported: $(grep -om1 amplify kernels.json | head -1)"
    recipe hip.md 'Which linker made a library' &&
        grep -o '[0-9]* code objects: [a-z-]*' recipe.log
    echo "kernels with a fixed stack: $(amdgpu-inspect --json libamplify.so build/libamplify.so |
        grep -o '"dynamic_stack": *false' | wc -l)"
    cd .. && rm -r page
)
