#include "analysis/tracks.h"
