here=/tmp/tmpzlr6m4gu/project
size=1
page=/tmp/tmpzlr6m4gu/project/store/runs/20261231-123451-fc3b0c/1-write/page
