MACHINE Fridge
/* Cools when the mean of three readings, in tenths of a degree, is above 60, and stops below 20. The
   compressor rests for 180 ticks at least. After 2,000 ticks of running in all, it thaws for 90. */
SETS MODE = {resting, cooling, thawing}
VARIABLES mode, a, b, rested, run, left
INVARIANT mode : MODE & a : -400..600 & b : -400..600 & rested : 0..180 & run : 0..1999 & left : 0..90
INITIALISATION mode, a, b, rested, run, left := resting, 40, 40, 0, 0, 0
OPERATIONS
  read(tenths) = PRE tenths : -400..600 THEN a, b := tenths, a ||
    IF mode = resting & rested = 180 & tenths + a + b > 180 THEN mode := cooling
    ELSIF mode = cooling & tenths + a + b < 60 THEN mode, rested := resting, 0 END END;
  tick =
    IF mode = resting THEN rested := min({180, rested + 1})
    ELSIF mode = cooling THEN
      IF run = 1999 THEN mode, run, left := thawing, 0, 90 ELSE run := run + 1 END
    ELSIF left <= 1 THEN mode, rested := resting, 0
    ELSE left := left - 1 END;
  thaw = IF mode /= thawing THEN mode, run, left := thawing, 0, 90 END
END
