"""The query service: answers from a model held in memory."""
