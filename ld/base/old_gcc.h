// CMake includes this first for GCC before 12, which lacks a builtin that we use. Its stand-in
// gives the same result more slowly.
#pragma once

#define __builtin_shufflevector(a, b, ...)                                                         \
    ({                                                                                             \
        const unsigned picks_[] = {__VA_ARGS__};                                                   \
        enum { IN_ = sizeof(a) / sizeof((a)[0]), OUT_ = sizeof picks_ / sizeof *picks_ };          \
        __typeof__((a)[0]) __attribute__((vector_size(OUT_ * sizeof((a)[0])))) out_;               \
        for (unsigned i_ = 0; i_ < OUT_; i_++)                                                     \
            out_[i_] = (picks_[i_] < IN_ ? (a) : (b))[picks_[i_] % IN_];                           \
        out_;                                                                                      \
    })
