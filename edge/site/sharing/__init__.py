"""Several doors, one roster. Only `broker` knows NATS, and only `exchange` imports it."""
