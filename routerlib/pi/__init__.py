"""The stdio service and the Pi extension that talks to it."""
