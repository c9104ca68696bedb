"""Converting float32 to float16, but for what needs the range or the digits."""
