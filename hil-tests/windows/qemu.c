/* Stands for QEMU under Wine, which cannot watch over a Linux program. It leaves its arguments in
 * qemu.args, for the test to start the real one with, and prints what that writes to qemu.log. */
#include <stdio.h>
#include <windows.h>

int main(int count, char **words)
{
    FILE *arguments = fopen("qemu.part", "wb"), *log = fopen("qemu.log", "rb");
    if (!arguments || !log) return 1;
    for (int i = 1; i < count; i++) fprintf(arguments, "%s\n", words[i]);
    fclose(arguments);
    rename("qemu.part", "qemu.args");
    for (;;) {
        for (int byte; (byte = getc(log)) != EOF;) putchar(byte);
        fflush(stdout);
        fseek(log, 0, SEEK_CUR); /* forgets the end of the file */
        Sleep(10);
    }
}
