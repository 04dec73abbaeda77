MACHINE Framer
/* Receives frames byte by byte: 126, a length from 1 to 20, the data, and their sum modulo 256.
   Fifty ticks without a byte drop a frame. It shows the first byte and the length of the last good one. */
SETS PHASE = {hunting, sizing, reading, checking}
VARIABLES phase, left, sum, opening, length, quiet, command, taken, damaged
INVARIANT phase : PHASE & left : 0..20 & sum : 0..255 & opening : 0..255 & length : 0..20 &
  quiet : 0..49 & command : 0..255 & taken : 0..20 & damaged : BOOL
INITIALISATION phase, left, sum, opening, length, quiet := hunting, 0, 0, 0, 0, 0 ||
  command, taken, damaged := 0, 0, FALSE
OPERATIONS
  receive(byte) = PRE byte : 0..255 THEN quiet := 0 ||
    IF phase = hunting THEN IF byte = 126 THEN phase := sizing END
    ELSIF phase = sizing THEN
      IF byte : 1..20 THEN phase, left, length, sum := reading, byte, byte, 0
      ELSE phase, damaged := hunting, TRUE END
    ELSIF phase = reading THEN
      sum := (sum + byte) mod 256 || left := left - 1 ||
      IF left = length THEN opening := byte END || IF left = 1 THEN phase := checking END
    ELSIF byte = sum THEN phase, command, taken, damaged := hunting, opening, length, FALSE
    ELSE phase, damaged := hunting, TRUE END
  END;
  tick = IF phase /= hunting THEN
    IF quiet = 49 THEN phase, quiet, damaged := hunting, 0, TRUE ELSE quiet := quiet + 1 END END
END
