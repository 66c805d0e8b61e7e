sources += files(
  'function_programs.c',
  'kprobes.c',
  'point_engine.c',
  'sampler.c',
  'tracefs.c',
  'tracepoints.c',
  'vector_saver.c',
)
