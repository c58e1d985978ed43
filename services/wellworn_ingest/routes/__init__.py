"""The ingest service's routes, by sender."""

from wellworn_ingest.routes import fixes, imports, phones, uploads

ROUTERS = (fixes.router, phones.router, imports.router, uploads.router)
