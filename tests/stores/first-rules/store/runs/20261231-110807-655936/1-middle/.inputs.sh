here=/tmp/tmp.0U4C8yNvCP/project
needed=flow.wfsl
awaited=go
