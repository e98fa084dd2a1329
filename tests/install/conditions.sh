# shellcheck shell=bash
unsanitized "every program that uses a sanitized library needs the sanitizer's runtime"
