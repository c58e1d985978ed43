"""Reading location histories and catalogs from files, and writing exports."""
