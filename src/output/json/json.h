/* Events as JSON, one object a line. docs/json.md has the format. */
#pragma once

#include "event/event.h"
#include "output/stream.h"

struct sink *json_new(struct stream *stream, bool paths);
