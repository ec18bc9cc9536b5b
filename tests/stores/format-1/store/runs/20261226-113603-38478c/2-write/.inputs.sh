here=/tmp/tmp.IX3zoXc4js
size=2
page=/tmp/tmp.IX3zoXc4js/store/runs/20261226-113603-38478c/2-write/page
