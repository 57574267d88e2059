"""The model cache, admission control, canaries, shadows and metrics. Nothing here knows of HTTP."""
