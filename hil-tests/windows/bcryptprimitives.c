/* Rust's std needs this function of Windows 10, which Wine 8 lacks. It goes only into Wine's prefix. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count)
{
    return RtlGenRandom(bytes, (ULONG)count);
}
