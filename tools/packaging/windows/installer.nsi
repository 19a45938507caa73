; The per-user installer. build.py defines VERSION, FOLDER, RUNTIME, LICENCES, ICON, KILOBYTES and OUTPUT.

Target amd64-unicode
SetCompressor /SOLID lzma
SetCompressorDictSize 32
RequestExecutionLevel user
ManifestDPIAware true

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\linreg-gui"
!define CLASSES "Software\Classes"
!define LESSON "linreg-gui.lesson"
!define PROGRAM "$INSTDIR\linreg-gui.exe"

Name "linreg-gui"
BrandingText "linreg-gui ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\linreg-gui"
InstallDirRegKey HKCU "${LISTING}" InstallLocation

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_DIRECTORYPAGE_TEXT_TOP "$(WHERE)"
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(WORK_STAYS)"
!define MUI_PAGE_CUSTOMFUNCTION_LEAVE RefuseProtectedFolder
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

!macro Text name english chinese
  LangString ${name} ${LANG_ENGLISH} "${english}"
  LangString ${name} ${LANG_SIMPCHINESE} "${chinese}"
!macroend
!insertmacro Text WHERE \
  "linreg-gui will be installed for you alone, which needs no administrator's rights. An older version in this folder is replaced, and your lessons and settings are kept." \
  "linreg-gui 将只为当前用户安装，无需管理员权限。此文件夹中的旧版本会被替换，你的课程和设置会保留。"
!insertmacro Text WORK_STAYS \
  "linreg-gui will be removed. Your lessons, tables and settings are kept." \
  "将卸载 linreg-gui。你的课程、表格和设置会保留。"
!insertmacro Text RUNNING \
  "linreg-gui is running. Close it, then try again." \
  "linreg-gui 正在运行。请先关闭它，再重试。"
!insertmacro Text PROTECTED \
  "You cannot write to this folder. Choose another one." \
  "无法写入此文件夹，请另选一个。"
!insertmacro Text TOO_OLD \
  "linreg-gui needs Windows 10, version 1809, or newer." \
  "linreg-gui 需要 Windows 10（1809 版）或更新的系统。"
!insertmacro Text LESSON_KIND "linreg-gui lesson" "linreg-gui 课程"

; A running program cannot be opened for writing. Replacing files under it would break it.
!macro WaitUntilClosed program
  ${DoWhile} ${FileExists} "$INSTDIR\${program}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(RUNNING)" /SD IDCANCEL IDRETRY`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

; Only by name, since the user may keep work in the same folder.
!macro RemoveProgram
  !insertmacro WaitUntilClosed linreg-gui.exe
  !insertmacro WaitUntilClosed linreg-gui-console.exe
  RMDir /r "$INSTDIR\${RUNTIME}"
  Delete "${PROGRAM}"
  Delete "$INSTDIR\linreg-gui-console.exe"
  Delete "$INSTDIR\${LICENCES}"
  Delete "$INSTDIR\uninstall.exe"
!macroend

!macro AnnounceAssociations
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Function .onInit
  ${IfNot} ${AtLeastBuild} 17763
    MessageBox MB_ICONSTOP "$(TOO_OLD)" /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Function RefuseProtectedFolder
  CreateDirectory "$INSTDIR"
  ClearErrors
  GetTempFileName $0 "$INSTDIR"
  ${If} ${Errors}
    MessageBox MB_ICONEXCLAMATION "$(PROTECTED)" /SD IDOK
    Abort
  ${EndIf}
  Delete $0
FunctionEnd

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${FOLDER}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  SetOutPath "$DOCUMENTS" ; where the shortcut starts
  CreateShortcut "$SMPROGRAMS\linreg-gui.lnk" "${PROGRAM}"

  WriteRegStr HKCU "${CLASSES}\.linreg" "" "${LESSON}"
  WriteRegStr HKCU "${CLASSES}\${LESSON}" "" "$(LESSON_KIND)"
  WriteRegStr HKCU "${CLASSES}\${LESSON}\DefaultIcon" "" "${PROGRAM},0"
  WriteRegStr HKCU "${CLASSES}\${LESSON}\shell\open\command" "" '"${PROGRAM}" "%1"'
  !insertmacro AnnounceAssociations

  WriteRegStr HKCU "${LISTING}" DisplayName "linreg-gui"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "${PROGRAM}"
  WriteRegStr HKCU "${LISTING}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  RMDir "$INSTDIR"

  ; These may by now belong to a copy in another folder.
  ReadRegStr $0 HKCU "${LISTING}" InstallLocation
  ${If} $0 == $INSTDIR
    Delete "$SMPROGRAMS\linreg-gui.lnk"
    DeleteRegKey HKCU "${LISTING}"
    DeleteRegKey HKCU "${CLASSES}\${LESSON}"
    ReadRegStr $0 HKCU "${CLASSES}\.linreg" ""
    ${If} $0 == "${LESSON}"
      DeleteRegKey HKCU "${CLASSES}\.linreg"
    ${EndIf}
    !insertmacro AnnounceAssociations
  ${EndIf}
SectionEnd
