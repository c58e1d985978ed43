"""Tracker apps: what each one sends, and the reply that it waits for."""

from wellworn_ingest.apps import gpslogger, osmand, overland, owntracks, traccar

APPS = (owntracks.APP, overland.APP, traccar.APP, osmand.APP, gpslogger.APP)
