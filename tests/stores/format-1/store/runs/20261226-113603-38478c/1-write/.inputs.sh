here=/tmp/tmp.IX3zoXc4js
size=1
page=/tmp/tmp.IX3zoXc4js/store/runs/20261226-113603-38478c/1-write/page
