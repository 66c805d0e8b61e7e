#pragma once

#include "capture/targets.h"
