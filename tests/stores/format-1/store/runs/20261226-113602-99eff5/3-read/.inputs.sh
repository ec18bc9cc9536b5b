here=/tmp/tmp.IX3zoXc4js
page=/tmp/tmp.IX3zoXc4js/store/runs/20261226-113602-99eff5/2-write/page
