#include "analysis/flame.h"
