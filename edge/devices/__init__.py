"""Cameras, readers, panels, the lock's pins, sound and MQTT, each behind a small protocol."""
