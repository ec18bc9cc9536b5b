here=/tmp/tmpc_b2rymb/project
page=/tmp/tmpc_b2rymb/project/store/runs/20261226-113552-4338a1/2-write/page
needs_file=flow.wfsl
