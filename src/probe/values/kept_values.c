#include "probe/values/value_scope.h"
