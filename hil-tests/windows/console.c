/* console EVENT COMMAND: runs the command, and at the end of the input sends it a console event as
 * Windows does, on a new thread. The event "kill" ends it as the Task Manager does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

int main(int count, char **words)
{
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    DWORD status;
    if (count != 3 || !CreateProcessA(NULL, words[2], NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) return 99;
    while (getchar() != EOF) {}
    if (strcmp(words[1], "kill") == 0) {
        TerminateProcess(child.hProcess, 9);
    } else {
        void *deliver = (void *)GetProcAddress(GetModuleHandleA("kernelbase"), "CtrlRoutine");
        void *event = (void *)(INT_PTR)atoi(words[1]);
        if (!deliver || !CreateRemoteThread(child.hProcess, NULL, 0, deliver, event, 0, NULL)) return 98;
    }
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return (int)status;
}
