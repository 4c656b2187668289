"""Statistics on matches. Nothing here plays, stores or prints."""
