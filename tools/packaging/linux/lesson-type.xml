<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-linreg-lesson">
    <comment>linreg-gui lesson</comment>
    <comment xml:lang="zh_CN">linreg-gui 课程</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.linreg"/>
  </mime-type>
</mime-info>
