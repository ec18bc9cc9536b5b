here=/tmp/tmpfvadso5g/project
page=/tmp/tmpfvadso5g/project/store/runs/20261231-123528-2a922f/2-write/page
needs_file=go
