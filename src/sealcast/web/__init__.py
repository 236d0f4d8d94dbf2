"""The dashboard: JSON documents, the pages that show them, a server and a static site."""
