"""lapse beside other profilers. docs/peers.md has the method."""
