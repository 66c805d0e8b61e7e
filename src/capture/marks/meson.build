sources += files(
  'cold_marks.c',
  'mark_buffers.c',
  'mark_calls.c',
  'mark_claim.c',
  'mark_lane.c',
  'mark_limits.c',
  'mark_losses.c',
  'mark_memory.c',
  'mark_modules.c',
  'marker_file.c',
  'marks.c',
)
