"""The model service: rebuilds the model and publishes it."""
