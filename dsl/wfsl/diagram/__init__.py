"""Pictures of workflows and structures, without Qt.

model ──▶ Diagram (what is joined to what) ──▶ Picture (where it all stands) ──▶ the canvas, DOT, PNG, SVG, PDF
"""
