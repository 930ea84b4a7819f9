"""From messages, tool calls and spans to events, for the formats that have no shape of their own for them."""
