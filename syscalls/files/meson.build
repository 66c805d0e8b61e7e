descriptions += files(
  'open.calls',
  'read_write.calls',
)
