MACHINE Modem
/* Dials again after a delay that doubles from 10 ticks to at most 600, and gives up at the ninth
   failure in a row. A line that has been up for 300 ticks starts afresh. */
SETS LINE = {down, dialling, waiting, up, abandoned}
VARIABLES line, delay, left, tries, stable
INVARIANT line : LINE & delay : 10..600 & left : 0..600 & tries : 0..8 & stable : 0..300
INITIALISATION line, delay, left, tries, stable := down, 10, 0, 0, 0
OPERATIONS
  start = IF line : {down, abandoned} THEN line, delay, tries := dialling, 10, 0 END;
  stop = line := down;
  answer = IF line = dialling THEN line, stable := up, 0 END;
  lose = IF line : {dialling, up} THEN
    IF tries = 8 THEN line := abandoned
    ELSE line, left, delay, tries := waiting, delay, min({600, 2 * delay}), tries + 1 END END;
  tick = IF line = waiting THEN left := max({0, left - 1}) || IF left <= 1 THEN line := dialling END
    ELSIF line = up & stable < 300 THEN
      stable := stable + 1 || IF stable = 299 THEN delay, tries := 10, 0 END
    END
END
