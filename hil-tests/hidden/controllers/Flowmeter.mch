MACHINE Flowmeter
/* Reads a free-running count of pulses in 16 bits, of which 450 are a litre. The first reading only
   sets the start. Sixty readings in a row with flow are a leak, until that is cleared. */
VARIABLES litres, leak, before, rest, flowing, primed
INVARIANT litres : 0..9999 & leak : BOOL & before : 0..65535 & rest : 0..449 & flowing : 0..59 &
  primed : BOOL
INITIALISATION litres, leak, before, rest, flowing, primed := 0, FALSE, 0, 0, 0, FALSE
DEFINITIONS pulses == (count - before + 65536) mod 65536
OPERATIONS
  sample(count) = PRE count : 0..65535 THEN before, primed := count, TRUE ||
    IF primed = TRUE THEN
      litres := (litres + (rest + pulses) / 450) mod 10000 || rest := (rest + pulses) mod 450 ||
      IF count = before THEN flowing := 0
      ELSIF flowing = 59 THEN leak := TRUE ELSE flowing := flowing + 1 END
    END END;
  clear = leak, flowing := FALSE, 0;
  zero = litres, rest := 0, 0
END
