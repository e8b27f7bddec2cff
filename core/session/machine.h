/* What a record says about the machine and this process. */
#pragma once

#include "base/json.h"
#include "psilab.h"

/* Writes the object "machine". */
void psi_machine_write(psi_json *json);
/* Whether this process runs under a user-mode emulator such as qemu. A whole emulated machine
 * cannot be told from a real one. */
bool psi_cpu_is_emulated(void);
/* The process's greatest resident size so far, in bytes. */
uint64_t psi_peak_memory(void);
