here=/tmp/tmpfvadso5g/project
size=1
page=/tmp/tmpfvadso5g/project/store/runs/20261231-123527-0422ec/1-write/page
