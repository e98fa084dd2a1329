// Standing in for ld.lld without breaking the host links that go through the same name.
#pragma once

#include "driver/handle.h"

// Whether the program was run as ld.lld or lld.
bool host_link_is_lld_name(const char *program);

// Whether the arguments that the handle has taken are those of a link for the host.
bool host_link_detect(const amdgpu_ld *ld);

// Becomes the real lld, with the same arguments. Returns only after reporting that it cannot.
void host_link_hand_on(amdgpu_ld *ld, char **argv);
