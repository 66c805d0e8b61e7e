/* What programs that include spoor/trace.h share with spoor, without the code that writes it. */
#pragma once

#define SPOOR_LAYOUT_ONLY
#include <spoor/trace.h>
