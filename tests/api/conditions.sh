# shellcheck shell=bash
unsanitized "sanitizers add names, globals and libraries of their own"
