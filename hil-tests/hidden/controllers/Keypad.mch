MACHINE Keypad
/* A door's keypad, with time in milliseconds. The right code opens it for 5 s. Three wrong ones
   in a row bar it for 90 s. The code can be changed while the door is open. */
VARIABLES open, code, misses, barred, left
INVARIANT open : BOOL & code : 0..999999 & misses : 0..2 & barred : 0..90000 & left : 0..5000
INITIALISATION open, code, misses, barred, left := FALSE, 271828, 0, 0, 0
OPERATIONS
  enter(digits) = PRE digits : 0..999999 THEN
    IF barred = 0 THEN
      IF digits = code THEN open, left, misses := TRUE, 5000, 0
      ELSIF misses = 2 THEN barred, misses := 90000, 0
      ELSE misses := misses + 1 END
    END END;
  change(digits) = PRE digits : 0..999999 THEN IF open = TRUE THEN code := digits END END;
  shut = BEGIN open, left := FALSE, 0 END;
  elapse(ms) = PRE ms : 1..600000 THEN
    barred := max({0, barred - ms}) ||
    IF left > ms THEN left := left - ms ELSE open, left := FALSE, 0 END END
END
