/* How many CPUs there are. A container may show fewer in sysfs than its threads can run on. */
#pragma once

#include "abi/integers.h"

/* Those that are online or could ever be. Each has a number below this. It needs BPF. */
u32 possible_cpu_count(void);

/* Only good for sizing things, as it can change, and be too low. */
u32 online_cpu_count(void);

/* False too if sysfs hides it. */
bool cpu_is_online(u32 cpu);
