"""The inspector's forms. Each is described as plain rows from the text, and `view` keeps widgets in step with them."""
