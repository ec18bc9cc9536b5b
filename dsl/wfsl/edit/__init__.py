"""Changes to a file, as small replacements in its text. Comments, order and spacing survive them.

A `Revision` collects the replacements. A spec is a statement as plain parts, which an edit or a form changes and
`merging` writes back. The other modules are the edits themselves.
"""
