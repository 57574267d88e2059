"""The model directory: versions and aliases, in a folder or an S3 bucket."""
