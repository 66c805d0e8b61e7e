sources += files(
  'argument.c',
  'operand.c',
  'semaphore.c',
  'usdt.c',
)
