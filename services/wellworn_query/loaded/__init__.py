"""The model and the maps in memory, kept in step with Redis."""
