here=/tmp/tmpfvadso5g/project
size=2
page=/tmp/tmpfvadso5g/project/store/runs/20261231-123528-ccb4f5/2-write/page
