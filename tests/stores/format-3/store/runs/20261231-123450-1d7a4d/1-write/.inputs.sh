here=/tmp/tmpzlr6m4gu/project
size=1
page=/tmp/tmpzlr6m4gu/project/store/runs/20261231-123450-1d7a4d/1-write/page
