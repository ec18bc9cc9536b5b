here=/tmp/tmpfvadso5g/project
size=1
page=/tmp/tmpfvadso5g/project/store/runs/20261231-123528-2a922f/1-write/page
