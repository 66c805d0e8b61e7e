sources += files(
  'backtraces.c',
  'frame_hints.c',
  'frames.c',
  'interning.c',
  'jit_names.c',
  'live_objects.c',
  'live_stacks.c',
  'object.c',
  'processes.c',
  'site_names.c',
  'sites.c',
  'walk.c',
)
