sources += files(
  'debug_info.c',
  'frames.c',
  'functions.c',
  'inlining.c',
  'inlining.c',
  'layout.c',
  'table.c',
  'wrappers.c',
)
