"""The model cache, admission control and metrics. Nothing here knows of HTTP."""
