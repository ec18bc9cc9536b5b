here=/tmp/tmpzlr6m4gu/project
size=2
page=/tmp/tmpzlr6m4gu/project/store/runs/20261231-123450-fbd600/2-write/page
