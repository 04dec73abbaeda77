MACHINE Button
/* A push button, sampled every 5 ms. A level counts once it has stood for 4 samples. A press of
   300 samples is long. A short one is a double click if it began within 60 samples of the last. */
SETS EVENT = {nothing, down, click, double, long, up}
VARIABLES pressed, stable, held, gap
INVARIANT pressed : BOOL & stable : 0..3 & held : 0..300 & gap : 0..60
INITIALISATION pressed, stable, held, gap := FALSE, 0, 0, 0
OPERATIONS
  event <-- sample(level) = PRE level : BOOL THEN
    IF level /= pressed & stable = 3 THEN
      pressed, stable := level, 0 ||
      IF level = TRUE THEN held, event := 0, down
      ELSIF held = 300 THEN gap, event := 0, up
      ELSIF gap > 0 THEN gap, event := 0, double
      ELSE gap, event := 60, click END
    ELSE
      IF level = pressed THEN stable := 0 ELSE stable := stable + 1 END ||
      IF pressed = FALSE THEN gap, event := max({0, gap - 1}), nothing
      ELSIF held = 299 THEN held, event := 300, long
      ELSE held, event := min({300, held + 1}), nothing END
    END END;
  cancel = gap := 0
END
