sources += files(
  'split_file.c',
  'split_link.c',
  'split_search.c',
  'split_units.c',
)
