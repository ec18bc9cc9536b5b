"""Themes and icons. Nothing here imports Qt, so exported pictures share the window's colours."""
