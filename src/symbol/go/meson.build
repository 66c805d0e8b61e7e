sources += files(
  'functions.c',
  'layout.c',
  'table.c',
)
