here=/tmp/tmp08c4j647/project
size=1
page=/tmp/tmp08c4j647/project/store/runs/20261231-202022-745153/1-write/page
