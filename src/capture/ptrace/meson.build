sources += files(
  'backend.c',
  'call_filter.c',
  'channel.c',
  'mark_watch.c',
  'overflow.c',
  'stack_stops.c',
  'stops.c',
  'tampering.c',
  'tracees.c',
  'tracer.c',
  'vcpu_stops.c',
)
