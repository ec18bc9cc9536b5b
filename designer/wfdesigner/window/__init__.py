"""Puts the parts together: the main window, its menus and its bar."""
