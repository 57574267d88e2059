"""The model file and the model directory."""
