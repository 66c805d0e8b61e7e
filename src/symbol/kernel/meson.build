sources += files(
  'kernel_image.c',
  'kernel_symbols.c',
  'running_kernel.c',
)
