MACHINE Charger
/* A battery charger, told its cell's voltage and current every second. Three readings in a row
   above 4,250 mV are a fault, and so are two hours of charging, not counting the time in which it
   is too hot. It is full after 7,200,000 mAs. */
SETS PHASE = {unplugged, charging, full, fault}
VARIABLES phase, hot, strikes, spent, charge
INVARIANT phase : PHASE & hot : BOOL & strikes : 0..2 & spent : 0..7199 & charge : 0..7199999
INITIALISATION phase, hot, strikes, spent, charge := unplugged, FALSE, 0, 0, 0
OPERATIONS
  plug = IF phase = unplugged THEN phase, strikes, spent, charge := charging, 0, 0, 0 END;
  unplug = phase := unplugged;
  heat(celsius) = PRE celsius : -40..150 THEN
    IF celsius >= 45 THEN hot := TRUE ELSIF celsius <= 40 THEN hot := FALSE END END;
  second(mv, ma) = PRE mv : 0..5000 & ma : 0..50000 THEN
    IF phase = charging & hot = FALSE THEN
      IF (mv > 4250 & strikes = 2) or spent = 7199 THEN phase := fault
      ELSIF charge + ma >= 7200000 THEN phase := full
      ELSE spent := spent + 1 || charge := charge + ma ||
        IF mv > 4250 THEN strikes := strikes + 1 ELSE strikes := 0 END
      END
    END END
END
