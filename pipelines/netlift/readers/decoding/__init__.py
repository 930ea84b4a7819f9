"""From bytes to typed records. Every format shares it."""
