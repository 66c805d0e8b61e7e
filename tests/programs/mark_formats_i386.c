#include "mark_formats.h"
