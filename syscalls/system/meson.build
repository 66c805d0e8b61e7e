descriptions += files(
  'machine.calls',
  'mapping.calls',
)
