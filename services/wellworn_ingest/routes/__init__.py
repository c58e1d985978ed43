"""The ingest service's routes, by sender."""

from wellworn_ingest.routes import fixes, imports

ROUTERS = (fixes.router, imports.router)
