<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-wfsl">
    <comment>Workflow</comment>
    <sub-class-of type="text/plain"/>
    <icon name="wfstudio"/>
    <glob pattern="*.wfsl"/>
  </mime-type>
</mime-info>
