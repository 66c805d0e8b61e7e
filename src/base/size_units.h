#pragma once

#define KB 1024ULL
#define MB (1024 * KB)
