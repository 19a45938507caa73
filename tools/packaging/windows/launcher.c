/* Runs the package's Python within this process, so that Windows shows our name and icon.
   Built twice: with -DCONSOLE for the command line, and without for the window. */

#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#define LONGEST_PATH 32768

static int complain(void) {
#ifdef CONSOLE
    fputs("linreg-gui: Cannot load the folder " RUNTIME
          ". Extract the whole zip, or install again.\n", stderr);
#else
    MessageBoxW(NULL,
                L"linreg-gui cannot load the folder “" RUNTIME "”. "
                L"Extract the whole zip first, or install again.\n\n"
                L"linreg-gui 无法加载文件夹“" RUNTIME "”。请先解压整个压缩包，或重新安装。",
                L"linreg-gui", MB_ICONERROR);
#endif
    return 1;
}

int wmain(int count, wchar_t **words) {
    static wchar_t path[LONGEST_PATH + MAX_PATH];
    if (!GetModuleFileNameW(NULL, path, LONGEST_PATH)) return complain();
    wcscpy(wcsrchr(path, L'\\') + 1, L"" RUNTIME);
    SetDllDirectoryW(path); /* for the C++ runtime, and the libraries of Python's extensions */
    wcscat(path, L"\\" PYTHON_DLL);

    HMODULE python = LoadLibraryExW(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!python) return complain();
    int (*run)(int, wchar_t **) = (void *)GetProcAddress(python, "Py_Main");

    wchar_t *lead[] = {words[0], L"-I", L"-B", L"-m", L"linreg_gui"};
    int leading = ARRAYSIZE(lead);
    wchar_t **all = calloc(leading + count, sizeof *all);
    if (!run || !all) return complain();
    memcpy(all, lead, sizeof lead);
    memcpy(all + leading, words + 1, (count - 1) * sizeof *all);
    return run(leading + count - 1, all);
}
