sources += files(
  'functions.c',
  'inlining.c',
  'layout.c',
  'table.c',
  'wrappers.c',
)
