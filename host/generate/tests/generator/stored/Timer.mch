MACHINE Timer
VARIABLES left, ringing
INVARIANT left : 0..3 & ringing : BOOL
INITIALISATION left, ringing := 3, FALSE
OPERATIONS
  now <-- tick = IF left > 0 THEN left, now := left - 1, left ELSE ringing, now := TRUE, 0 END;
  silence = PRE ringing = TRUE THEN left, ringing := 3, FALSE END
END
