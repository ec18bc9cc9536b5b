here=/tmp/tmpzlr6m4gu/project
size=2
page=/tmp/tmpzlr6m4gu/project/store/runs/20261231-123452-1b005b/2-write/page
