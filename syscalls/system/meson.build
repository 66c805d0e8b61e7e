descriptions += files(
)
