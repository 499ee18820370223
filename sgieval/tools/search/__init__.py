"""Searching the literature and the web. A search that fails raises an Outage; it never finds nothing."""
