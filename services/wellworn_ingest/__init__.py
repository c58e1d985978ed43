"""The ingest service: authenticates senders and hands their fixes on."""
