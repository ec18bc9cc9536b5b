here=/tmp/tmpfvadso5g/project
page=/tmp/tmpfvadso5g/project/store/runs/20261231-123529-a6f92c/2-write/page
needs_file=flow.wfsl
