sources += files(
  'kernel_functions.c',
  'kernel_probe.c',
  'lookup.c',
  'place.c',
  'place_names.c',
  'place_warnings.c',
  'saved.c',
  'sites.c',
  'source_text.c',
)

subdir('plan')
subdir('syntax')
subdir('usdt')
subdir('values')
