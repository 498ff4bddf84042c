"""The first cell of a changed lecture under test. It keeps changed stored studies short."""
