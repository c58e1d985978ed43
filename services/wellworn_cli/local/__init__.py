"""A whole instance on this machine: private servers, and the processes that keep them running."""
