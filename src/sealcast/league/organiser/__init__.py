"""The organiser's pages of a members-only league. They are plain forms, which need no script."""
