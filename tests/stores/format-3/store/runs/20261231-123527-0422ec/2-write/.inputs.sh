here=/tmp/tmpfvadso5g/project
size=2
page=/tmp/tmpfvadso5g/project/store/runs/20261231-123527-0422ec/2-write/page
